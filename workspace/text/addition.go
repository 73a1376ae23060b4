package text

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Addition is what an edit brought to a text, in a form that outlasts a formatter: the words and signs that became more
// frequent, with how often the text had each before.
type Addition map[string]int

// Cuts follows the edits of one text. It holds what the latest ones made rarer, newest first, with how often the text
// had each before.
type Cuts []map[string]int

const keptCuts = 4

// Edit returns what the edit from before to after has added. If most of that had only been away, as in a paste or the
// second half of a save, the rest is an addition of its own: it is all that a still older text lacks.
func (c *Cuts) Edit(before, after string) []Addition {
	had, has, cut := tokenCounts(before), tokenCounts(after), map[string]int{}
	for token, count := range had {
		if has[token] < count {
			cut[strings.Clone(token)] = count
		}
	}
	added := []Addition{additionOver(had, after)}
	for _, earlier := range *c {
		for token, count := range earlier {
			had[token] = max(had[token], count)
		}
		if last := added[len(added)-1]; len(last) > 0 && !last.isMostlyAbsentFrom(had) {
			added = append(added, additionOver(had, after))
		}
		maps.DeleteFunc(earlier, func(token string, count int) bool { return has[token] >= count })
	}
	*c = slices.DeleteFunc(slices.Insert(*c, 0, cut), func(cut map[string]int) bool { return len(cut) == 0 })
	*c = slices.Delete(*c, min(len(*c), keptCuts), len(*c))
	return added
}

// additionOver returns the start of what s has more often than had says.
func additionOver(had map[string]int, s string) Addition {
	const most = 256
	has, added := map[string]int{}, Addition{}
	for token := range tokens(s) {
		if has[token]++; has[token] > had[token] && len(added) < most {
			added[strings.Clone(token)] = had[token]
		}
	}
	return added
}

// Within returns the part of the addition that s has.
func (a Addition) Within(s string) Addition { return a.among(tokenCounts(s)) }

func (a Addition) among(counts map[string]int) Addition {
	part := maps.Clone(a)
	maps.DeleteFunc(part, func(token string, had int) bool { return counts[token] <= had })
	return part
}

func (a Addition) isMostlyAbsentFrom(counts map[string]int) bool {
	return 2*len(a.among(counts)) < len(a)
}

// DropsAny reports whether written lacks most of an addition that base has. So a text that was made from an older one
// does, and base with a name changed does not.
func DropsAny(additions []Addition, base, written string) bool {
	before, after := tokenCounts(base), tokenCounts(written)
	return slices.ContainsFunc(additions, func(a Addition) bool { return a.among(before).isMostlyAbsentFrom(after) })
}

// IsLayout reports whether r is a character that formatters add and drop.
func IsLayout(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;'"()`, r) }

func tokenCounts(s string) map[string]int {
	counts := map[string]int{}
	for token := range tokens(s) {
		counts[token]++
	}
	return counts
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// tokens yields each word, and each other character that is not layout.
func tokens(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := strings.TrimLeftFunc(s, IsLayout); rest != ""; {
			_, size := utf8.DecodeRuneInString(rest)
			size = max(size, len(rest)-len(strings.TrimLeftFunc(rest, inWord)))
			if !yield(rest[:size]) {
				return
			}
			rest = strings.TrimLeftFunc(rest[size:], IsLayout)
		}
	}
}
