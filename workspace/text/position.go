// Package text knows lines: positions in them, their ends and encodings, and how two edits of them merge.
// It knows nothing of files or editors.
//
// A place in a text is a byte offset, or a Position whose column counts the units of an Encoding. Only "\n"
// ends a line, with or without "\r" before it, except in the positions of an Encoding with CREnds.
package text

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// Position is a zero-based line and column.
type Position struct{ Line, Column int }

// Range runs from Start up to End.
type Range struct{ Start, End Position }

// Encoding is the unit that columns count.
type Encoding int

// The encodings that an editor may ask for.
const (
	UTF16 Encoding = iota
	UTF8
	// CREnds is added to either if a lone "\r" ends a line too, as LSP says and few editors have it.
	CREnds
)

// lined returns s with "\n" at the end of each line that e counts.
func (e Encoding) lined(s string) string {
	if e&CREnds != 0 {
		return BreakAtCR(s)
	}
	return s
}

// offset returns the byte offset of p. A place past the end of its line or of s is moved back to that end, and one
// inside a character to that character's end: Neovim ends a selection one unit into its last character.
func (e Encoding) offset(s string, p Position) int {
	start := lineStart(s, p.Line)
	line := s[start:]
	if end := strings.IndexByte(line, '\n'); end >= 0 {
		line = Bare(line[:end+1])
	}
	if e&UTF8 != 0 {
		column := min(p.Column, len(line))
		for column < len(line) && !utf8.RuneStart(line[column]) {
			column++
		}
		return start + column
	}
	units := 0
	for i, r := range line {
		if units >= p.Column {
			return start + i
		}
		units += utf16.RuneLen(r)
	}
	return start + len(line)
}

// Offsets returns the byte offsets of r's ends, the lower first.
func (e Encoding) Offsets(s string, r Range) (start, end int) {
	s = e.lined(s)
	start, end = e.offset(s, r.Start), e.offset(s, r.End)
	return min(start, end), max(start, end)
}

// advance returns the position that is reached from p by passing over s.
func (e Encoding) advance(p Position, s string) Position {
	if last := strings.LastIndexByte(s, '\n'); last >= 0 {
		p, s = Position{Line: p.Line + strings.Count(s, "\n")}, s[last+1:]
	}
	if e&UTF8 != 0 {
		p.Column += len(s)
		return p
	}
	for _, r := range s {
		p.Column += utf16.RuneLen(r)
	}
	return p
}

func lineStart(s string, line int) int {
	// Counting a block at a time is many times faster than finding each line end.
	const block = 8 << 10
	offset := 0
	for offset+block < len(s) {
		passed := strings.Count(s[offset:offset+block], "\n")
		if passed >= line {
			break
		}
		offset, line = offset+block, line-passed
	}
	for ; line > 0; line-- {
		end := strings.IndexByte(s[offset:], '\n')
		if end < 0 {
			return len(s)
		}
		offset += end + 1
	}
	return offset
}

// Buffer is a text that is edited in place, so that a keystroke in a large file allocates nothing.
type Buffer struct {
	data   []byte
	copied string // data as a string, or "" since the last edit
}

// NewBuffer returns a buffer that holds s.
func NewBuffer(s string) *Buffer { return &Buffer{data: []byte(s), copied: s} }

// Apply makes one edit.
func (b *Buffer) Apply(e Encoding, edit Edit) {
	start, end := e.Offsets(b.borrow(), edit.Range)
	b.data = slices.Replace(b.data, start, end, []byte(edit.Text)...)
	b.copied = ""
}

// Lines returns the lines in span, with their ends.
func (b *Buffer) Lines(span Span) string {
	rest := b.borrow()[lineStart(b.borrow(), span.Start):]
	return strings.Clone(rest[:lineStart(rest, span.Len())])
}

func (b *Buffer) String() string {
	if b.copied == "" {
		b.copied = string(b.data)
	}
	return b.copied
}

// borrow returns the text without copying it. The result must not outlive the next edit.
func (b *Buffer) borrow() string { return unsafe.String(unsafe.SliceData(b.data), len(b.data)) }
