package change

import (
	"slices"
	"strings"
	"unicode/utf8"

	"agentls/workspace/disk"
	"agentls/workspace/text"
)

// Comparison sets a change beside the user's file. A change to a text file's lines has a hunk for each run of
// them. Any other (a new, deleted or binary file, a link, a mode or a format) is a single, whole hunk.
type Comparison struct {
	Change
	User  disk.File
	merge *text.Merge // nil for a whole hunk
	state text.State  // of the whole hunk
	whole disk.File   // the user's file with it
}

// Against compares the change with the user's file.
func (c Change) Against(user disk.File) *Comparison {
	r := &Comparison{Change: c, User: user}
	if c.Base == c.Text {
		r.state, r.whole = text.Present, user
		return r
	}
	baseText, baseOK := c.Base.Text()
	agentText, agentOK := c.Text.Text()
	userText, userOK := user.Text()
	emptied := text.Same(agentText, "") && text.Same(userText, "") && !text.Same(baseText, "") // an editor shows a blank line then
	if !baseOK || !agentOK || !userOK || emptied || !text.Mergeable(c.Base.Data, c.Text.Data, user.Data) {
		r.compareWhole()
		if r.state == text.Clean && baseOK && agentOK && userOK && user.Data != c.Base.Data {
			r.followEncoding(baseText, agentText)
		}
		return r
	}
	if merge := text.NewMerge(baseText, agentText, userText); len(merge.Hunks) > 0 {
		r.merge = merge
		return r
	}
	r.whole = r.withMode(user)
	if user.Data == c.Base.Data {
		r.whole.Data = c.Text.Data
	} else if c.Base.Data != c.Text.Data {
		r.whole.Data = r.encode(text.EndingOf(agentText).Convert(userText), c.Text).Data
	}
	if r.whole == user {
		r.state = text.Present
	}
	return r
}

func (r *Comparison) compareWhole() {
	r.whole = r.Text
	if r.User.Exists && r.Text.Exists && !r.User.IsLink() && r.Base.Mode == r.Text.Mode && !r.Text.IsLink() {
		r.whole.Mode = r.User.Mode
	}
	switch {
	case r.User.Alike(r.Text) && (r.User.Mode == r.whole.Mode || !r.Base.Exists && !r.Text.IsDir()):
		r.state = text.Present
	case r.User.Alike(r.Base), !r.Base.Exists && text.Same(r.User.Data, ""): // an editor creates a file empty, or with a blank line
		r.state = text.Clean
	default:
		r.state = text.Conflict
	}
}

// followEncoding is for a base that the user has since saved in a legacy encoding, which only its own characters are known to fit.
func (r *Comparison) followEncoding(base, changed string) {
	if _, charset, _ := text.Decode(r.User.Data); charset != text.Legacy {
		return
	}
	r.whole.Data = r.encode(changed, r.User).Data
	if strings.ContainsFunc(changed, func(c rune) bool { return c >= utf8.RuneSelf && !strings.ContainsRune(base, c) }) {
		r.state = text.Conflict
	}
}

// encode returns like holding s. Only a change of encoding by the agent can bring characters that like's
// lacks, and then the file follows that change.
func (r *Comparison) encode(s string, like disk.File) disk.File {
	for _, f := range []disk.File{like, r.Text} {
		_, charset, _ := text.Decode(f.Data)
		if data, err := charset.Encode(s); err == nil {
			return like.With(data)
		}
	}
	return like.With(s)
}

func (r *Comparison) withMode(f disk.File) disk.File {
	if r.Base.Mode != r.Text.Mode {
		f.Mode = r.Text.Mode
	}
	return f
}

// IsWhole reports whether the change is about the file, not about lines.
func (r *Comparison) IsWhole() bool { return r.merge == nil }

// IsGone reports whether the user has deleted or moved the file that the change is to.
func (r *Comparison) IsGone() bool { return r.Base.Exists && r.Text.Exists && !r.User.Exists }

// Contest makes a whole hunk a conflict.
func (r *Comparison) Contest() { r.state = text.Conflict }

// Settle makes Present each conflict whose lines the user has just as they are in other.
func (r *Comparison) Settle(other disk.File) { r.SettleOutside(Change{r.User, other}.Against(r.User)) }

// SettleOutside makes Present each conflict that shares no lines with a pending hunk of another comparison with the same file.
func (r *Comparison) SettleOutside(other *Comparison) {
	r.settle(func(h text.Hunk) bool { return !other.Overlaps(r, h) })
}

// SettleWithin makes Present each conflict that shares lines with another comparison's hunks, all of them Present.
func (r *Comparison) SettleWithin(other *Comparison) {
	r.settle(func(h text.Hunk) bool { return other.meets(r, h, text.In(text.Present)) && !other.Overlaps(r, h) })
}

func (r *Comparison) settle(pick text.Pick) {
	for i, h := range r.Hunks() {
		switch {
		case h.State != text.Conflict || !pick(h):
		case r.merge == nil:
			r.state = text.Present
		default:
			r.merge.Hunks[i].State = text.Present
		}
	}
}

// Hunks returns all hunks, in order.
func (r *Comparison) Hunks() []text.Hunk {
	if r.merge != nil {
		return r.merge.Hunks
	}
	return []text.Hunk{{State: r.state, User: text.Span{End: 1}}}
}

// Count returns how many hunks are picked.
func (r *Comparison) Count(pick text.Pick) (n int) {
	for _, hunk := range r.Hunks() {
		if pick(hunk) {
			n++
		}
	}
	return n
}

// Touches reports whether a hunk stands on any of these lines of the user's text.
func (r *Comparison) Touches(h text.Hunk, lines text.Span) bool {
	return r.merge == nil || r.merge.Touches(h, lines)
}

// Overlaps reports whether a pending hunk shares lines with h, which is from another comparison with the same file.
func (r *Comparison) Overlaps(other *Comparison, h text.Hunk) bool { return r.meets(other, h, Pending) }

func (r *Comparison) meets(other *Comparison, h text.Hunk, pick text.Pick) bool {
	return slices.ContainsFunc(r.Hunks(), func(own text.Hunk) bool {
		a, b := own.User, h.User
		meets := a.Start < b.End && b.Start < a.End || (a.Len() == 0 || b.Len() == 0) && a.Start <= b.End && b.Start <= a.End
		return pick(own) && (meets || r.IsWhole() || other.IsWhole())
	})
}

// Texts returns a hunk's lines as the user has them, and as the change would make them.
func (r *Comparison) Texts(h text.Hunk) (user, changed string) {
	if r.merge != nil {
		return r.merge.Texts(h)
	}
	user, _ = r.User.Text()
	changed, _ = r.whole.Text()
	return user, changed
}

func orPresent(pick text.Pick) text.Pick {
	return func(h text.Hunk) bool { return h.State == text.Present || pick(h) }
}

// TakesAll reports whether nothing is pending but the picked hunks.
func (r *Comparison) TakesAll(pick text.Pick) bool { return r.Count(orPresent(pick)) == len(r.Hunks()) }

// UserWith returns the user's file with the picked hunks.
func (r *Comparison) UserWith(pick text.Pick) disk.File {
	switch {
	case r.Count(pick) == 0:
		return r.User
	case r.merge == nil:
		return r.whole
	case !r.TakesAll(pick):
		return r.encode(r.merge.UserWith(pick), r.User)
	case r.User == r.Base:
		return r.Text
	}
	return r.withMode(r.encode(r.merge.UserWith(pick), r.User))
}

// BaseWith returns the change's base once the user's file has the picked hunks.
func (r *Comparison) BaseWith(pick text.Pick) disk.File {
	switch {
	case r.TakesAll(pick):
		return r.Text
	case r.Count(orPresent(pick)) == 0:
		return r.Base
	}
	return r.encode(r.merge.BaseWith(orPresent(pick)), r.Base)
}

// Without returns the change with the picked hunks dropped.
func (r *Comparison) Without(pick text.Pick) Change {
	if r.Count(pick) > 0 && r.TakesAll(pick) {
		pick = orPresent(pick)
	}
	return r.WithoutOnly(pick)
}

// WithoutOnly is Without, but keeps the Present hunks also if no others are left.
func (r *Comparison) WithoutOnly(pick text.Pick) Change {
	switch {
	case r.Count(pick) == len(r.Hunks()):
		return Change{r.Base, r.Base}
	case r.Count(pick) > 0:
		return Change{r.Base, r.encode(r.merge.AgentWithout(pick), r.Text)}
	}
	return r.Change
}

// Rebased returns the same change made to the user's file. A conflict keeps its old base, and so stays one.
func (r *Comparison) Rebased() Change {
	switch {
	case r.merge != nil:
		return Change{r.encode(r.merge.UserWithout(text.In(text.Conflict)), r.User), r.withMode(r.UserWith(Pending))}
	case r.state != text.Conflict:
		return Change{r.User, r.UserWith(Pending)}
	}
	return r.Change
}

// About says what a whole hunk does to the file.
func (r *Comparison) About() string {
	_, isText := r.Text.Text()
	switch {
	case r.Text.IsDir() && !r.Base.IsDir():
		return "make this a folder"
	case !r.Text.Exists && r.Base.IsDir():
		return "delete this folder"
	case !r.Text.Exists:
		return "delete this file"
	case r.Text.IsLink():
		return "make this a link to " + r.Text.Data
	case !r.Base.Exists:
		return "create this file"
	case r.Base.Data == r.Text.Data:
		return "set the mode of this file to " + r.Text.Mode.String()
	case isText && r.User.Exists && r.Base.Alike(r.Text):
		return "change the line ends or the encoding of this file"
	}
	return "replace this file"
}
