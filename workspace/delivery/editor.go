package delivery

import (
	"context"

	"agentls/workspace/text"
)

// Editor carries changes to the user's editor. A nil error means only that the editor claims success.
type Editor interface {
	Abilities() Abilities
	Edit(ctx context.Context, edit Edit) error
	Rename(ctx context.Context, from, to string) error
	Delete(ctx context.Context, path string) error
	// ClosedFileEdits returns how many closed files one landing may have it open.
	ClosedFileEdits() int
	// Save reports whether it saved all of these files' buffers. Only a plugin can. One that is past its version in
	// versions is not saved.
	Save(ctx context.Context, paths []string, versions map[string]int32) bool
}

// Abilities says what an editor can carry. The rest is written to the disk.
type Abilities struct {
	Edit, Create, Rename, Delete bool
	// DropsUnreported is set if deleting a file that is closed to us may drop a buffer with unsaved text.
	DropsUnreported bool
	// CRLF is set if "\r\n" in an edit is known to be taken as a line end in a file that the editor has yet to open.
	CRLF bool
	// FinalEnd is set if an edit can add or remove the line end after the last line. Otherwise the editor holds only lines.
	FinalEnd bool
	// NeverSkips is set if an edit to an open file that is answered as applied has been applied, rightly or not.
	NeverSkips bool
}

// Edit is the edits to one document.
type Edit struct {
	Path    string
	Version *int32 // nil for a closed file
	Create  bool   // the file does not exist yet; its folder does
	Edits   []text.Edit
}
