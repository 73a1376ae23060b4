// Package delivery gets one change of a file into an editor or onto the disk, and finds out whether it arrived.
// It knows nothing of drafts: what a file should hold is decided before it is called.
package delivery

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"agentls/workspace/buffers"
	"agentls/workspace/disk"
	"agentls/workspace/overwrite"
	"agentls/workspace/policy"
)

// Why a step did not arrive.
var (
	// ErrMovedOn is worth another try, on the user's new text.
	ErrMovedOn = errors.New("you changed it while the edit was on its way")
	// ErrMisplaced means that a part of the edit may be in the user's text.
	ErrMisplaced = errors.New("the text changed just as the editor applied the edit; check that it stands in the right place")
	// ErrDropped withdraws the word that an edit has arrived.
	ErrDropped = errors.New("the editor dropped the edit")
)

// Courier changes the user's files, for one landing at a time. It is safe for concurrent use.
type Courier struct {
	ctx     context.Context
	buffers *buffers.Set
	editor  Editor
	landing chan struct{} // holds a token during a landing
	dir     string        // for the locks and journals that all processes share
	writer  *overwrite.Writer

	mu   sync.Mutex
	late map[*pendingEdit]bool // those whose landings have moved on
}

// New returns a courier that lasts as long as ctx, and keeps its files in dir. It does no I/O.
func New(ctx context.Context, open *buffers.Set, editor Editor, dir string) *Courier {
	return &Courier{
		ctx: ctx, buffers: open, editor: editor, landing: make(chan struct{}, 1), dir: dir, writer: overwrite.NewWriter(dir),
		late: map[*pendingEdit]bool{},
	}
}

// SettleLate brings to an end the late edits whose fate can be told now.
// Editors report all pending changes before they send a command, which flushed says has just happened.
// The caller does not hold the lock.
func (c *Courier) SettleLate(ctx context.Context, flushed bool) {
	c.mu.Lock()
	late := maps.Clone(c.late)
	c.mu.Unlock()
	for p := range late {
		onDisk, _ := buffers.ReadDisk(p.path)
		_, open := c.buffers.NameOf(p.path)
		if unreported := p.presumed && !open; unreported && onDisk != p.onDisk || !unreported && flushed {
			p.endReports()
			select {
			case <-p.done:
			case <-ctx.Done():
			}
		}
	}
}

// Step makes a path hold After in place of User.
type Step struct {
	Path  string
	User  buffers.File
	After disk.File
	Bytes string // the file that holds After's bytes, if After is a stand-in
}

// Run is the deliveries of one landing. Whoever uses it holds the courier's lock.
type Run struct {
	*Courier
	Rules  policy.Policy
	Asked  bool // by a command of the user's, so the editor has just reported all typing
	ToDisk bool // closed files are written straight to the disk
}

// Obstacle returns the reason why nothing can be delivered to path now.
func (r Run) Obstacle(path string) error {
	if r.buffers.Watched(path) { // the editor may hold text that we know nothing of
		return errors.New("the editor has not shown the last edit to it yet; open or save it")
	}
	if !buffers.HasFile(path) {
		return nil
	}
	resolved, err := r.Rules.Landable(path)
	if err == nil && resolved != path {
		return fmt.Errorf("it now leads to %s", resolved)
	}
	return err
}

// Receipt waits for an edit to show, and returns nil if it counts as arrived. If later reports overturn that answer,
// amend is called under the courier's lock: with nil, ErrDropped or ErrMisplaced.
type Receipt func(ctx context.Context, amend func(error)) error
