package delivery

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentls/workspace/buffers"
	"agentls/workspace/disk"
	"agentls/workspace/text"
)

// How long an editor gets to show an edit before a landing goes on without knowing.
const (
	restOfReport   = 600 * time.Millisecond // once it has reported something: the rest follows within 0.5 s
	openPatience   = 2 * time.Second
	closedPatience = 400 * time.Millisecond // it opens a file as it edits it, or never reports it
)

// pendingEdit is an edit that was sent and has not been seen. Its file gets no other edit meanwhile.
type pendingEdit struct {
	courier          *Courier
	watch            *buffers.Watch
	path             string
	before, expected string // in the editor's terms
	edits            []text.Edit
	onDisk           disk.File
	refusal          error
	answered         time.Time
	presumed         bool // the editor accepted it for a closed file, which counts as holding it
	overtaken        bool // that file was written before the editor answered, so it may have loaded either text

	// For an edit that is followed after its landing has moved on.
	noMoreReports <-chan struct{}
	endReports    func()
	done          chan struct{}
}

// sendEdit hands the editor the edits from before to expected.
func (c *Courier) sendEdit(ctx context.Context, s Step, before, expected string) (*pendingEdit, error) {
	edit := Edit{Path: s.Path, Edits: c.buffers.Encoding.Edits(before, expected)}
	if s.User.IsOpen() {
		edit.Version = &s.User.Version
	} else {
		edit.Create = !s.User.Exists
		if before == "" { // an editor loads an empty file as no line or as one blank line, and this range covers both
			edit.Edits = []text.Edit{{Range: text.Span{End: 1}.Range(), Text: expected}}
		}
	}
	p := &pendingEdit{courier: c, path: s.Path, before: before, expected: expected, edits: edit.Edits, onDisk: s.User.OnDisk}
	p.watch = c.buffers.Watch(s.Path, s.User, before, s.After)
	if p.watch == nil {
		return nil, ErrMovedOn
	}
	err := c.editor.Edit(ctx, edit)
	p.answered = time.Now()
	if ctx.Err() == nil { // after a cancel there is no answer, and the edit may yet be made
		p.refusal = err
	}
	if err == nil && !s.User.IsOpen() {
		now, unread := buffers.ReadDisk(s.Path)
		if edit.Create && now.Data == "" {
			p.onDisk = now
		}
		p.overtaken = unread == nil && now.Data != p.onDisk.Data
		p.presumed = true
		p.watch.Presume(expected, p.onDisk)
	}
	return p, nil
}

// receipt is the edit's Receipt.
func (p *pendingEdit) receipt(ctx context.Context, amend func(error)) error {
	outcome := p.await(ctx)
	_, open := p.courier.buffers.NameOf(p.path)
	counted := p.presumed && !open
	if outcome.fate == unknown && (p.refusal == nil || counted) {
		p.followLate(counted, amend)
		if counted {
			return nil
		}
		return errors.New("the editor has not shown the edit yet")
	}
	p.watch.Stop()
	switch {
	case outcome.fate == seen:
		return nil
	case outcome.fate == unknown:
		return fmt.Errorf("the editor refused the edit: %w", p.refusal)
	case outcome.fate == misplaced && !p.courier.takeOut(ctx, p.path, outcome):
		return ErrMisplaced
	case outcome.fate == missed && p.refusal == nil:
		// If the file was closed as the edit arrived, the editor may have loaded it again unreported, and would apply a second.
		p.watch.Suspect(p.expected)
	}
	return ErrMovedOn
}

// followLate waits for the edit in the background, for as long as it takes. counted is whether it counts as arrived.
func (p *pendingEdit) followLate(counted bool, amend func(error)) {
	c := p.courier
	reports, end := context.WithCancel(context.Background())
	p.noMoreReports, p.endReports, p.done = reports.Done(), end, make(chan struct{})
	c.mu.Lock()
	c.late[p] = true
	c.mu.Unlock()
	go func() {
		defer close(p.done)
		outcome := p.await(c.ctx)
		unlock, err := c.Lock(c.ctx)
		if err != nil {
			return
		}
		defer unlock()
		p.watch.Stop()
		if outcome.fate == misplaced && !c.takeOut(c.ctx, p.path, outcome) {
			amend(ErrMisplaced)
		}
		if outcome.fate == seen && !counted {
			amend(nil)
		} else if outcome.fate != seen && counted {
			amend(ErrDropped)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.late, p)
	}()
}

// await waits for the outcome. Unless the edit is late, it gives up after a while with unknown.
func (p *pendingEdit) await(ctx context.Context) editOutcome {
	var deadline time.Time
	for checked, shown, heard, ended := 0, false, false, false; ; {
		reports := p.watch.Reports(checked)
		if !reports.Open || len(reports.Edits) > checked {
			shown = reports.Open && p.shownIn(reports.Text)
		}
		checked = len(reports.Edits)
		if p.presumed && p.done != nil { // the file is opened long after its edit, and so with the result
			reports.Fresh, reports.Reloaded = false, false
		}
		// Eglot has applied the edit to what it has just opened, and says so only when typing pauses.
		owed := reports.Fresh && p.refusal == nil && p.courier.editor.Abilities().NeverSkips
		if owed {
			deadline, heard = time.Time{}, false
		}
		// A reload may bring the very change that the edit is yet to be reported for, on top of it.
		if shown && (!reports.Reloaded || ended) {
			return p.judgeShown(reports)
		}
		if !reports.Open && p.shownOnDisk() {
			return editOutcome{fate: seen}
		}
		switch {
		case ended, reports.Changed && p.refusal != nil:
			return p.judgeAbsent(reports)
		case heard:
		case !owed && (reports.Changed || reports.Reloaded):
			deadline, heard = time.Now().Add(restOfReport), true
		case p.done != nil:
		case !reports.Open || p.refusal != nil:
			deadline = p.answered.Add(closedPatience)
		default:
			deadline = p.answered.Add(openPatience)
		}
		var expired <-chan time.Time
		if !deadline.IsZero() {
			expired = time.After(time.Until(deadline))
		}
		select {
		case <-p.watch.Reported():
		case <-p.noMoreReports:
			ended = true
		case <-ctx.Done():
			return editOutcome{}
		case <-expired:
			if !heard {
				return p.judgeSilence(reports)
			}
			ended = true
		}
	}
}

// takeOut takes a misplaced edit out of the user's text again, and reports whether it did.
func (c *Courier) takeOut(ctx context.Context, path string, outcome editOutcome) bool {
	user, err := c.buffers.User(path)
	merge := text.NewMerge(outcome.garbled, outcome.typed, user.Shown)
	return err == nil && len(merge.Hunks) > 0 && merge.All(text.Clean) &&
		c.rewrite(ctx, Step{Path: path, User: user}, merge.UserWith(text.In(text.Clean))) == nil
}

// rewrite makes an open buffer hold expected, as a means to something else: no one is told if it arrives late.
func (c *Courier) rewrite(ctx context.Context, s Step, expected string) error {
	p, err := c.sendEdit(ctx, s, s.User.Shown, expected)
	if err == nil && p.receipt(ctx, func(error) {}) != nil {
		return ErrMovedOn
	}
	return err
}
