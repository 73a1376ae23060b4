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

// AdditionOf returns the start of what the edit from before to after has added.
func AdditionOf(before, after string) Addition {
	const most = 256
	had, has, added := tokenCounts(before), map[string]int{}, Addition{}
	for token := range tokens(after) {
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

// DropsAny reports whether written lacks most of an addition that base has. So a text that was made from an older one
// does, and base with a name changed does not.
func DropsAny(additions []Addition, base, written string) bool {
	before, after := tokenCounts(base), tokenCounts(written)
	return slices.ContainsFunc(additions, func(a Addition) bool {
		standing := a.among(before)
		return 2*len(standing.among(after)) < len(standing)
	})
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
