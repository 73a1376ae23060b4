package change

import (
	"strings"
	"unicode/utf8"

	"agentls/workspace/disk"
	"agentls/workspace/text"
)

// BackAgainst is Against for a way back. Lines that only a formatter has changed are still the agent's, and so are
// no conflict: `a={x:1}` may have become `a = { x: 1 };`.
func (c Change) BackAgainst(user disk.File) *Comparison {
	r := c.Against(user)
	if r.Count(text.In(text.Conflict)) == 0 {
		return r
	}
	base, wasText := c.Base.Text()
	now, isText := user.Text()
	onlyFormatted := wasText && isText && SameCode(base, now)
	if r.merge == nil {
		if onlyFormatted {
			r.state = text.Clean
		}
		return r
	}
	baseLines := text.Lines(base)
	for i, h := range r.merge.Hunks {
		if lines, _ := r.merge.Texts(h); h.State == text.Conflict && SameCode(strings.Join(baseLines[h.Base.Start:h.Base.End], ""), lines) {
			r.merge.Hunks[i].State = text.Clean
		}
	}
	if onlyFormatted && r.merge.Has(text.Conflict) { // it has broken lines so that the hunks no longer line up
		return Change{user, c.Text}.Against(user)
	}
	return r
}

// Reformatted is for a way back. It reports whether the user has any of its lines as a formatter has left them.
func (c Change) Reformatted(user disk.File) bool {
	conflicts := text.In(text.Conflict)
	return c.BackAgainst(user).Count(conflicts) < c.Against(user).Count(conflicts)
}

func splitsRune(s string, at int) bool { return at > 0 && at < len(s) && !utf8.RuneStart(s[at]) }

// SameCode reports whether two texts differ only in what formatters add and drop.
func SameCode(a, b string) bool {
	for {
		a, b = strings.TrimLeftFunc(a, text.IsLayout), strings.TrimLeftFunc(b, text.IsLayout)
		shared := text.SharedHead(a, b)
		for splitsRune(a, shared) && splitsRune(b, shared) {
			shared--
		}
		if shared == 0 {
			return a == b
		}
		a, b = a[shared:], b[shared:]
	}
}
