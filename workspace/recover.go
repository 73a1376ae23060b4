package workspace

import (
	"cmp"
	"errors"
	"slices"

	"agentls/workspace/buffers"
	"agentls/workspace/change"
	"agentls/workspace/contents"
	"agentls/workspace/delivery"
	"agentls/workspace/disk"
	"agentls/workspace/text"
)

// Recover is for a draft that was replayed after a crash. A landing that was under way may or may not have
// happened, and what landed unsaved may have died with the editor: both now wait for the user's word.
func (d *Draft) Recover() error {
	err := cmp.Or(d.view((*tx).tidySent), d.concludeSent(false))
	again := map[string]entry{}
	err = cmp.Or(err, d.update(func(t *tx) error {
		for _, s := range t.sentSets() {
			for path := range t.sets[s] {
				if e, ok := t.get(proposed, path); ok {
					e.Held = "it was landing when agentls stopped"
					t.set(proposed, path, e)
				}
			}
		}
		unshelve(t)
		for path, told := range t.sets[known] {
			pending := t.sets[proposed][path]
			user, err := d.w.User(path)
			deleted := !told.Text.Exists && !user.OnDisk.Exists // whatever buffer the editor has kept
			if err == nil && !deleted && contents.RefOf(user.File) != told.Text && !user.Alike(t.load(told.Text)) && d.proposeAgain(t, path, "it had landed, but was not saved") {
				again[path] = pending
			}
		}
		return nil
	}))
	return cmp.Or(err, d.dropReverted(proposed, again))
}

func (t *tx) sentSets() (sets []changeSet) {
	for s, entries := range t.sets {
		if s.Sent && len(entries) > 0 {
			sets = append(sets, s)
		}
	}
	return sets
}

// tidySent removes what the writes that a crash cut off have left beside their files.
func (t *tx) tidySent() {
	for _, s := range t.sentSets() {
		disk.Tidy(slices.DeleteFunc(t.paths(s), func(path string) bool { return !buffers.HasFile(path) }))
	}
}

// concludeSent books the steps that a crash cut off, and that the user's text shows. An editor may yet report a
// buffer that shows another, so the rest are dropped only if final is set.
func (d *Draft) concludeSent(final bool) error {
	sent := map[pathInSet]entry{}
	turn, _ := d.standing()
	err := d.view(func(t *tx) {
		for _, s := range t.sentSets() {
			for path, e := range t.sets[s] {
				sent[pathInSet{s, path}] = e
			}
		}
	})
	for at, e := range sent {
		if d.w.Watched(at.path) {
			continue
		}
		l := &landing{part: d.proposals(), draft: d, back: changeSet{Kind: at.set.Kind, Turn: at.set.Turn}}
		if l.back.Kind == undoneKind {
			l.part = d.part(landedIn(l.back.Turn))
		} else if l.back.Turn > turn {
			l.part = d.part(undoneIn(l.back.Turn))
		}
		shown, concludeErr := l.concludeIfShown(at.path, e)
		err = cmp.Or(err, concludeErr)
		if !shown && final {
			err = cmp.Or(err, d.update(func(t *tx) error { t.set(at.set, at.path, entry{}); return nil }))
		}
	}
	return err
}

func (l *landing) concludeIfShown(path string, sent entry) (bool, error) {
	user, err := l.w.User(path)
	before, beforeErr := l.store.Load(sent.Base)
	after, afterErr := l.store.Load(sent.Text)
	if errors.Join(err, beforeErr, afterErr) != nil {
		return false, nil
	}
	if sent.From != "" {
		source, err := l.w.User(sent.From)
		if err != nil || source.OnDisk.Exists || !user.OnDisk.Exists {
			return false, nil
		}
		return true, l.concludeMove(move{from: sent.From, to: path, user: buffers.File{File: after}})
	}
	if sent.Leftover || !after.Exists && buffers.HasFile(path) {
		user.File = withoutLeftover(user, cmp.Or(before, after))
	}
	emptied := !after.Exists && user.IsOpen() && user.Exists && text.Same(user.Data, "") // a deletion's first half
	if emptied {
		after = user.File
	}
	compared := change.Change{Base: before, Text: after}.Against(user.File)
	if compared.Count(text.In(text.Present)) == 0 {
		return false, nil
	}
	s := step{Step: delivery.Step{Path: path, After: after}, before: before, source: path, target: path}
	if f, _ := l.compare(path); f != nil {
		s.source, s.target, s.rest = f.path, f.target, change.Change{Base: f.BaseWith(text.In(text.Present)), Text: f.Text}
		// Beside typing, a hunk that has arrived looks like a conflict. So it counts as it stood when the step was made.
		if planned := f.Against(before); l.isProposal() && compared.Count(text.In(text.Clean)) == 0 && !planned.IsWhole() {
			sent := s.change().Against(before)
			s.rest.Base = planned.BaseWith(func(h text.Hunk) bool { return sent.Overlaps(planned, h) })
		}
	}
	if emptied || !before.Exists {
		s.rest.Base = after
	}
	l.recordOutcomes(s)
	return true, l.report.Problems[path]
}

// proposeAgain turns what the latest turns landed in path back into a proposal, as far back as the user's text shows
// none of it. It reports whether there was any.
func (d *Draft) proposeAgain(t *tx, path, why string) bool {
	again, pending := t.get(proposed, path)
	var lost []int
	base := again.Base
	for turn, newest := t.turn, !pending; turn >= 0; turn-- {
		back, landed := t.get(landedIn(turn), path)
		if !landed {
			continue
		}
		user, err := d.w.User(path)
		way := t.change(landedIn(turn), path, path)
		compared := way.Reversed().Against(user.File)
		if err != nil || back.Held != "" || compared.Count(text.In(text.Present)) > 0 || way.Reformatted(user.File) {
			break
		}
		if newest {
			again.Text, base, newest = back.Base, back.Base, false
		}
		// The landing's own base would not do: the proposal may stand on other typing, or on a revert of that landing.
		with := base
		base = t.put(way.Onto(t.load(with)), path, with)
		if base != with && compared.Count(text.In(text.Conflict)) == 0 {
			again.Base, again.Held, lost = base, why, append(lost, turn)
		}
	}
	for _, turn := range lost { // only once: the user may discard it
		back, _ := t.get(landedIn(turn), path)
		back.Held = why
		t.set(landedIn(turn), path, back)
	}
	if lost != nil {
		t.set(proposed, path, again)
	}
	return lost != nil
}

// DropReverted follows an undo. It takes out of the restored proposals what had landed, and the user had reverted.
func (d *Draft) DropReverted() error {
	turn, _ := d.standing()
	return d.dropReverted(proposed, d.landedFrom(turn+1, proposed))
}

// landedFrom returns the changes in a set at whose paths that turn or a later one has landed anything. A revert at any
// other is older than the set's change there, and says nothing about it.
func (d *Draft) landedFrom(first int, s changeSet) map[string]entry {
	landed := map[string]entry{}
	_ = d.view(func(t *tx) { // it loads nothing, and so cannot fail
		for _, path := range t.paths(s) {
			for turn := first; turn <= d.turns; turn++ {
				if t.sets[landedIn(turn)][path] != (entry{}) || t.sets[undoneIn(turn)][path] != (entry{}) {
					landed[path] = t.sets[s][path]
				}
			}
		}
	})
	return landed
}
