package editor

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"agentls/lsp/api"
	"agentls/workspace/delivery"
)

// editPatience is long because Emacs asks the user before it edits a closed file.
const editPatience = 2 * time.Minute

// An Editor carries the workspace's changes as workspace edits, one file to each: few editors apply several atomically.
var _ delivery.Editor = (*Editor)(nil)

func (e *Editor) Abilities() delivery.Abilities {
	w := e.client.Capabilities.Workspace
	stockNeovim := e.isStockNeovim()
	return delivery.Abilities{
		Edit: w.ApplyEdit, Rename: e.can("rename"), Delete: e.can("delete"), DropsUnreported: stockNeovim,
		Create: e.can("create") || e.Is("Eglot"), // it takes an edit to a missing file
		CRLF:   w.WorkspaceEdit.NormalizesLineEndings != nil, FinalEnd: !stockNeovim, NeverSkips: e.Is("Eglot"),
	}
}

func (e *Editor) can(operation string) bool {
	w := e.client.Capabilities.Workspace
	return w.ApplyEdit && slices.Contains(w.WorkspaceEdit.ResourceOperations, operation)
}

func (e *Editor) ClosedFileEdits() int { return e.MostClosed() }

func (e *Editor) Edit(ctx context.Context, edit delivery.Edit) error {
	err := e.sendEdit(ctx, edit)
	if err == nil && len(edit.Edits) > 0 {
		e.Edited(edit.Path, edit.Edits[0].Range.Start.Line)
	}
	return err
}

func (e *Editor) sendEdit(ctx context.Context, edit delivery.Edit) error {
	name := e.URIOf(edit.Path)
	edits := make([]protocol.TextEdit, len(edit.Edits))
	elements := make([]protocol.TextDocumentEditElement, len(edits))
	for i, one := range edit.Edits {
		edits[i] = protocol.TextEdit{Range: ProtocolRange(one.Range), NewText: one.Text}
		elements[i] = &edits[i]
	}
	// Neovim takes documentChanges without saying so.
	if able := e.client.Capabilities.Workspace.WorkspaceEdit; !able.DocumentChanges && len(able.ResourceOperations) == 0 {
		return e.apply(ctx, protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{name: edits}})
	}
	version := edit.Version
	if version != nil && *version == 0 && e.Is("Neovim") {
		// It does not check version 0, and skips an edit only if its own is higher. Its first change makes that 3.
		version = new(int32(1))
	}
	var changes []protocol.DocumentChange
	if edit.Create && e.can("create") {
		changes = append(changes, &protocol.CreateFile{Kind: "create", URI: name, Options: &protocol.CreateFileOptions{IgnoreIfExists: new(true)}})
	}
	document := protocol.OptionalVersionedTextDocumentIdentifier{TextDocumentIdentifier: protocol.TextDocumentIdentifier{URI: name}, Version: version}
	return e.apply(ctx, protocol.WorkspaceEdit{DocumentChanges: append(changes, &protocol.TextDocumentEdit{TextDocument: document, Edits: elements})})
}

func (e *Editor) Rename(ctx context.Context, from, to string) error {
	return e.apply(ctx, protocol.WorkspaceEdit{DocumentChanges: []protocol.DocumentChange{
		&protocol.RenameFile{Kind: "rename", OldURI: e.URIOf(from), NewURI: e.URIOf(to)},
	}})
}

func (e *Editor) Delete(ctx context.Context, path string) error {
	return e.apply(ctx, protocol.WorkspaceEdit{DocumentChanges: []protocol.DocumentChange{
		&protocol.DeleteFile{Kind: "delete", URI: e.URIOf(path), Options: &protocol.DeleteFileOptions{IgnoreIfNotExists: new(true)}},
	}})
}

func (e *Editor) Save(ctx context.Context, paths []string, versions map[string]int32) bool {
	if !e.Flags().Save {
		return false
	}
	params := api.SaveParams{URIs: e.URIsOf(paths), Versions: map[uri.URI]int32{}}
	for path, version := range versions {
		params.Versions[e.URIOf(path)] = version
	}
	return e.askPlugin(ctx, api.SaveMethod, params, new(any))
}

func (e *Editor) apply(ctx context.Context, edit protocol.WorkspaceEdit) error {
	ctx, cancel := context.WithTimeout(ctx, editPatience)
	defer cancel()
	params := &protocol.ApplyWorkspaceEditParams{Edit: edit}
	if !e.Is("Neovim") { // it prints each label, and then waits for a key
		params.Label = new("Agent")
	}
	var result protocol.ApplyWorkspaceEditResult
	switch err := e.call(ctx, protocol.MethodWorkspaceApplyEdit, params, &result); {
	case err != nil || result.Applied:
		return err
	case result.FailureReason != nil:
		return errors.New(*result.FailureReason)
	}
	return errors.New("it gave no reason")
}
