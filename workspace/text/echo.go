package text

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// tellingTokens is how many of a line's first words and signs identify it.
const tellingTokens = 8

// echoes reports whether a change of the user's has brought one of the inserted lines, maybe formatted or edited since.
func (m *Merge) echoes(inserted []string, theirs Change) bool {
	wanted := map[string]bool{}
	for _, line := range inserted {
		known := slices.Collect(openings(line))
		if len(known) == 0 || m.baseHas(line) {
			continue
		}
		telling := known[len(known)-1]
		if len(inserted) == 1 && theirs.growth() > 0 { // no other line can tell, so its end may have been edited
			telling = known[len(known)/2]
		}
		if strings.ContainsFunc(telling, inWord) {
			wanted[telling] = true
		}
	}
	had := countOpenings(m.base.slice(theirs.Old), wanted)
	for opening, count := range countOpenings(m.user.slice(theirs.New), wanted) {
		if count > had[opening] {
			return true
		}
	}
	return false
}

// baseHas finds the lines that anyone may write again, such as "return err".
func (m *Merge) baseHas(line string) bool {
	if m.baseLines == nil {
		m.baseLines = map[string]bool{}
		for _, known := range m.base.lines {
			m.baseLines[strings.TrimSpace(known)] = true
		}
	}
	return m.baseLines[strings.TrimSpace(line)]
}

// openings yields the first token of s, then its first two, and so on.
func openings(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		opening, count := "", 0
		for token := range tokens(s) {
			opening, count = opening+" "+token, count+1
			if !yield(opening) || count == tellingTokens {
				return
			}
		}
	}
}

// countOpenings counts the wanted openings at the start of s and after its white space.
func countOpenings(s string, wanted map[string]bool) map[string]int {
	counts := map[string]int{}
	for s = strings.TrimLeftFunc(s, IsLayout); s != "" && len(wanted) > 0; {
		for opening := range openings(s) {
			if wanted[opening] {
				counts[opening]++
			}
		}
		s = strings.TrimLeftFunc(strings.TrimLeftFunc(s, func(r rune) bool { return !unicode.IsSpace(r) }), IsLayout)
	}
	return counts
}
