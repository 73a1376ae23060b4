package delivery

import (
	"hash/maphash"
	"slices"
	"strings"

	"agentls/workspace/buffers"
	"agentls/workspace/change"
	"agentls/workspace/text"
)

// editOutcome is what became of an edit.
type editOutcome struct {
	fate fate
	// For a misplaced edit, the text just before and after it, if they can be told.
	typed, garbled string
}

type fate int

const (
	unknown fate = iota
	seen
	missed    // the editor skipped it
	misplaced // the editor applied it to text that it had not yet reported
)

func (p *pendingEdit) shownIn(now string) bool {
	return text.Same(now, p.expected) || text.NewMerge(p.before, p.expected, now).All(text.Present)
}

func (p *pendingEdit) shownOnDisk() bool {
	onDisk, err := buffers.ReadDisk(p.path)
	if err != nil || onDisk == p.onDisk {
		return false
	}
	saved, _ := onDisk.Text()
	return p.shownIn(saved)
}

// judgeShown judges an edit that the editor's text shows. It may yet have replaced typing that came just before it.
func (p *pendingEdit) judgeShown(reports buffers.Reports) editOutcome {
	if len(reports.Edits) > len(p.edits) || reports.Reloaded {
		if outcome := p.findInReports(reports); outcome.fate == misplaced {
			return outcome
		}
	}
	return editOutcome{fate: seen}
}

// judgeAbsent judges an edit that the editor's text does not show, once nothing more will be reported of it.
func (p *pendingEdit) judgeAbsent(reports buffers.Reports) editOutcome {
	if p.refusal != nil {
		return editOutcome{fate: missed}
	}
	if outcome := p.findInReports(reports); outcome.fate != unknown {
		return outcome
	}
	now := p.replayed(reports.Edits)
	if p.courier.editor.Abilities().NeverSkips && !p.presumed && now != p.before {
		return editOutcome{fate: misplaced} // it was reported as one change with the typing beneath it
	}
	for _, edit := range p.edits {
		const telling = 8 // bytes that the user is unlikely to have typed as well
		if len(edit.Text) >= telling && strings.Count(now, edit.Text) > strings.Count(p.before, edit.Text) {
			return editOutcome{fate: misplaced}
		}
	}
	return editOutcome{fate: missed}
}

// judgeSilence judges an edit of which nothing was reported.
func (p *pendingEdit) judgeSilence(reports buffers.Reports) editOutcome {
	if !p.overtaken || reports.Open || p.shownOnDisk() {
		return editOutcome{}
	}
	onDisk, _ := buffers.ReadDisk(p.path)
	if saved, isText := onDisk.Text(); isText && p.formatsTo(saved) {
		return editOutcome{}
	}
	return editOutcome{fate: misplaced}
}

// formatsTo reports whether the editor has saved the edit through a formatter. Lines must keep their numbers, since a
// write that shifts them, if only by a blank one, sends the edit to the wrong place.
func (p *pendingEdit) formatsTo(saved string) bool {
	return !change.SameCode(p.before, p.expected) && slices.EqualFunc(text.Lines(saved), text.Lines(p.expected), change.SameCode)
}

// findInReports looks for our edits among the states that the editor went through. Say the file is "a b", one word to a
// line, and our edit makes line 2 "B". The editor reports these states:
//
//	"a B", "a B x"       seen: ours came first, and typing followed.
//	"a b x", "a B x"     seen: typing came first, but the edit still hit the right line.
//	"x a b", "x B b"     misplaced: line 2 was "a" by then. The two states tell how to take it out.
//	"x a b"              unknown: no state is an earlier one with our edit applied.
func (p *pendingEdit) findInReports(reports buffers.Reports) editOutcome {
	const alwaysTried = 16 // an editor may report several edits as one
	reported, seed, encoding := reports.Edits, maphash.MakeSeed(), p.courier.buffers.Encoding
	apply := encoding.Apply
	if !p.courier.editor.Abilities().FinalEnd {
		apply = encoding.ApplyToLines
	}
	hash := func(s string) uint64 { return maphash.String(seed, text.LF(text.Bare(s))) }
	wouldGive := map[uint64][]int{} // our edits, applied after any of these numbers of reported ones
	replay := text.NewBuffer(p.before)
	for i, edit := range reported {
		replay.Apply(encoding, edit)
		state := replay.String()
		starts, applied := wouldGive[hash(state)]
		n := p.likeliestStart(starts, reported[:i+1])
		reload := reports.Reloaded && edit.Range == buffers.Everything
		switch {
		case !reload && text.Same(state, p.expected) && (i < len(p.edits) || !slices.ContainsFunc(reported[:n], p.isTyping)):
			return editOutcome{fate: seen}
		case applied:
			typed := p.replayed(reported[:n])
			if right := text.NewMerge(p.before, p.expected, typed); !right.Has(text.Conflict) && text.Same(right.UserWith(text.In(text.Clean)), state) {
				return editOutcome{fate: seen}
			}
			return editOutcome{misplaced, typed, state}
		case i < max(len(reported)-len(p.edits), alwaysTried) && !text.Same(state, p.before):
			if edited := apply(state, p.edits); !text.Same(edited, state) {
				wouldGive[hash(edited)] = append(wouldGive[hash(edited)], i+1)
			}
		}
	}
	return editOutcome{}
}

// likeliestStart chooses where, among the reported edits, ours begin, when several places would give the same text.
func (p *pendingEdit) likeliestStart(starts []int, reported []text.Edit) (start int) {
	if exact := len(reported) - len(p.edits); slices.Contains(starts, exact) {
		return exact
	}
	for _, n := range starts {
		if start == 0 || p.isTyping(reported[n-1]) {
			start = n
		}
	}
	return start
}

// isTyping reports whether a reported edit brings text that is not ours, and so is no piece of our own edits.
func (p *pendingEdit) isTyping(reported text.Edit) bool {
	return !slices.ContainsFunc(p.edits, func(ours text.Edit) bool { return strings.Contains(text.LF(ours.Text), text.LF(reported.Text)) })
}

func (p *pendingEdit) replayed(reported []text.Edit) string {
	replay := text.NewBuffer(p.before)
	for _, edit := range reported {
		replay.Apply(p.courier.buffers.Encoding, edit)
	}
	return replay.String()
}
