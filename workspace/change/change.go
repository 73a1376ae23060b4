// Package change sets one file's change beside the user's text, and makes any part of it there. It is pure:
// it knows nothing of paths, editors or the disk.
package change

import (
	"agentls/workspace/disk"
	"agentls/workspace/text"
)

// Change is a file's way from Base to Text.
type Change struct{ Base, Text disk.File }

// Reversed returns the way back.
func (c Change) Reversed() Change { return Change{c.Text, c.Base} }

// Onto returns f with the change made, over any lines of f that are in its way.
func (c Change) Onto(f disk.File) disk.File {
	return c.Against(f).UserWith(Pending)
}

// Pending picks the hunks that are not yet in the user's file.
func Pending(h text.Hunk) bool { return h.State != text.Present }

// Both picks the hunks that a and b pick.
func Both(a, b text.Pick) text.Pick { return func(h text.Hunk) bool { return a(h) && b(h) } }

// Behind returns the way back from a landing, and then from the earlier ones for which c is the way back. What the
// user typed between them is theirs. Say the agent made "a b" into "A b", one word to a line, and then:
//
//	typed     landing   way back
//	"A b x"   "A B x"   from "A B x" to "a b x": typing is on both sides, and stays.
//	"A! b"    "A! B"    from "A B" to "a b": the first hunk is still a conflict, so a revert spares "A!".
//	"A! b"    "Z b"     from "Z b" to "A! b": the user had made that line their own.
func (c Change) Behind(landing Change) Change {
	earlier, later := c.BackAgainst(landing.Base), landing.Against(landing.Base)
	if earlier.IsWhole() && earlier.state == text.Conflict {
		if onBase := landing.Against(c.Base); onBase.Count(text.In(text.Conflict)) == 0 {
			return Change{onBase.UserWith(Pending), c.Text}
		}
		return landing.Reversed()
	}
	stillConflicts := func(h text.Hunk) bool { return h.State == text.Conflict && !later.Overlaps(earlier, h) }
	before := earlier.UserWith(func(h text.Hunk) bool { return h.State == text.Clean || stillConflicts(h) })
	if earlier.Count(stillConflicts) == 0 {
		return Change{landing.Text, before}
	}
	return Change{landing.Onto(earlier.encode(earlier.merge.UserWithout(stillConflicts), landing.Base)), before}
}

// BehindUndo is Behind for a landing that takes changes back. What it does beyond c's lines is no new change, and
// counts as typed before it.
func (c Change) BehindUndo(landing Change) Change {
	earlier, later := c.BackAgainst(landing.Base), landing.Against(landing.Base)
	landing.Base = later.UserWith(func(h text.Hunk) bool { return !earlier.Overlaps(later, h) })
	return c.Behind(landing)
}
