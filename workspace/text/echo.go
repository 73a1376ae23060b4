package text

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// tellingTokens is how many of a line's first words and signs identify it.
const tellingTokens = 32

// echoes reports whether a change of the user's has brought inserted lines, maybe formatted or edited since.
func (m *Merge) echoes(inserted []string, theirs Change) bool {
	telling := slices.DeleteFunc(slices.Clone(inserted), func(line string) bool { return !strings.ContainsFunc(line, inWord) || m.baseHas(line) })
	if len(telling) == 0 {
		telling = []string{strings.Join(inserted, "\n")}
	}
	// If the user has a new line that sets the same name, they may have edited the value.
	if theirs.growth() > 0 {
		telling = append(telling, namesSet(inserted)...)
	}
	wanted := map[string]bool{} // true for a whole line, false for the way there
	for _, line := range telling {
		last := ""
		for last = range openings(line) {
			if _, known := wanted[last]; !known {
				wanted[last] = false
			}
		}
		wanted[last] = strings.ContainsFunc(last, inWord)
	}
	had := countOpenings(m.base.slice(theirs.Old), wanted)
	for opening, count := range countOpenings(m.user.slice(theirs.New), wanted) {
		if count > had[opening] {
			return true
		}
	}
	return false
}

// namesSet returns "name =" or "name:" for each setting that the lines start with. Later ones may be in another scope.
func namesSet(lines []string) (names []string) {
	for _, line := range lines {
		name, value, found := strings.Cut(strings.TrimSpace(line), "=")
		key, rest, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch {
		case rest != "" && !strings.ContainsFunc(key, unicode.IsSpace):
			names = append(names, key+":")
		case found && !strings.HasPrefix(value, "=") && !strings.Contains(name, "("):
			names = append(names, name+"=")
		case name != "":
			return names
		}
	}
	return names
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

// countOpenings counts the wanted openings wherever a statement or an argument can start.
func countOpenings(s string, wanted map[string]bool) map[string]int {
	counts := map[string]int{}
	for s = strings.TrimLeftFunc(s, IsLayout); s != ""; {
		for opening := range openings(s) {
			whole, known := wanted[opening]
			if !known {
				break
			}
			if whole {
				counts[opening]++
			}
		}
		if uncommented := strings.TrimLeft(s, "#/"); uncommented != s {
			s = strings.TrimLeftFunc(uncommented, IsLayout)
			continue
		}
		end := strings.IndexFunc(s, func(r rune) bool { return IsLayout(r) || r == '[' || r == '{' })
		if end < 0 {
			break
		}
		_, size := utf8.DecodeRuneInString(s[end:])
		s = strings.TrimLeftFunc(s[end+size:], IsLayout)
	}
	return counts
}
