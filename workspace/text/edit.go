package text

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Edit replaces a range by a text.
type Edit struct {
	Range Range
	Text  string
}

type byteEdit struct {
	start, end int
	text       string
}

// Rewrite returns what an editor's buffer should hold once its file has gone from before to after: the
// lines of after, in the buffer's own line ends.
func Rewrite(buffer, before, after string) string {
	finalEnd := Terminated(buffer)
	if Terminated(before) != Terminated(after) {
		finalEnd = Terminated(after)
	}
	ending := EndingOf(buffer)
	if !strings.Contains(buffer, "\r\n") {
		ending = EndLF // Emacs would show an inserted "\r" as a character
	}
	if Terminated(after) == finalEnd && ending == EndLF && !strings.Contains(after, "\r\n") {
		return after
	}
	old, updated := parse(buffer), parse(after)
	return old.splice(updated, diff(old.lines, updated.lines), ending, finalEnd)
}

// Edits returns small edits that turn old into updated, in order, with ranges in old.
func (e Encoding) Edits(old, updated string) []Edit {
	// Neovim has no line after the final line end, and leaves a blank one if an edit goes there.
	if end := old[len(Bare(old)):]; end == updated[len(Bare(updated)):] {
		old, updated = Bare(old), Bare(updated)
	}
	a, b := parseExact(old), parseExact(updated)
	var edits []Edit
	var at Position
	passed, lined := 0, e.lined(old)
	for _, edit := range lineEdits(a, b, lineByLine(diff(a.lines, b.lines))) {
		if edit = edit.trimmed(old); edit.start == edit.end && edit.text == "" {
			continue
		}
		start := e.advance(at, lined[passed:edit.start])
		at, passed = e.advance(start, lined[edit.start:edit.end]), edit.end
		edits = append(edits, Edit{Range{start, at}, edit.text})
	}
	return edits
}

// Apply returns s after edits, which are in order and have their ranges in s.
func (e Encoding) Apply(s string, edits []Edit) string {
	buffer := NewBuffer(s)
	for _, edit := range slices.Backward(edits) {
		buffer.Apply(e, edit)
	}
	return buffer.String()
}

// ApplyToLines is Apply as an editor does it that holds only a list of lines, which is Neovim without our plugin. The two
// differ where a range lies outside the text. All line ends in the result are "\n".
func (e Encoding) ApplyToLines(s string, edits []Edit) string {
	buffer, endReached := NewBuffer(LF(Bare(s))), false
	count := strings.Count(buffer.borrow(), "\n") + 1
	for _, edit := range slices.Backward(edits) {
		edit.Text = LF(edit.Text)
		switch end := edit.Range.End; {
		case edit.Range.Start.Line >= count:
			edit.Text = "\n" + edit.Text
		case end.Line >= count:
			endReached = true
		case end.Column > len(Bare(buffer.Lines(Span{end.Line, end.Line + 1}))):
			edit.Text = Bare(edit.Text)
		}
		buffer.Apply(e, edit)
		count += strings.Count(edit.Text, "\n") - (min(edit.Range.End.Line, count-1) - min(edit.Range.Start.Line, count-1))
	}
	if endReached {
		return Bare(buffer.String()) + "\n"
	}
	return buffer.String() + "\n"
}

// lineByLine splits each change that keeps its number of lines, so that cursors and marks in it stay put.
func lineByLine(changes []Change) []Change {
	var split []Change
	for _, c := range changes {
		if c.Old.Len() != c.New.Len() || c.Old.Len() > exactLines {
			split = append(split, c)
			continue
		}
		for i := range c.Old.Len() {
			split = append(split, Change{Span{c.Old.Start + i, c.Old.Start + i + 1}, Span{c.New.Start + i, c.New.Start + i + 1}})
		}
	}
	return split
}

func lineEdits(a, b document, changes []Change) []byteEdit {
	edits := make([]byteEdit, len(changes))
	for i, c := range changes {
		edits[i] = byteEdit{int(a.starts[c.Old.Start]), int(a.starts[c.Old.End]), b.slice(c.New)}
	}
	return edits
}

// trimmed returns the edit without the characters that it would leave as they are.
func (e byteEdit) trimmed(s string) byteEdit {
	old := s[e.start:e.end]
	tail := SharedTail(old, e.text)
	for !canCut(old, len(old)-tail) || !canCut(e.text, len(e.text)-tail) {
		tail--
	}
	old, updated := old[:len(old)-tail], e.text[:len(e.text)-tail]
	head := SharedHead(old, updated)
	for !canCut(old, head) || !canCut(updated, head) {
		head--
	}
	return byteEdit{e.start + head, e.end - tail, updated[head:]}
}

// canCut reports whether offset splits neither a character nor a "\r\n".
func canCut(s string, offset int) bool {
	return offset == 0 || offset == len(s) || utf8.RuneStart(s[offset]) && !strings.HasPrefix(s[offset-1:], "\r\n")
}

// stride is how many bytes are compared at once, which is far faster than one by one.
const stride = 256

// SharedHead returns the number of bytes that a and b start with alike.
func SharedHead(a, b string) int {
	n, limit := 0, min(len(a), len(b))
	for n+stride <= limit && a[n:n+stride] == b[n:n+stride] {
		n += stride
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

// SharedTail returns the number of bytes that a and b end with alike.
func SharedTail(a, b string) int {
	n, limit := 0, min(len(a), len(b))
	for n+stride <= limit && a[len(a)-n-stride:len(a)-n] == b[len(b)-n-stride:len(b)-n] {
		n += stride
	}
	for n < limit && a[len(a)-n-1] == b[len(b)-n-1] {
		n++
	}
	return n
}
