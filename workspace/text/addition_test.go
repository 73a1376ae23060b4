package text

import (
	"strconv"
	"testing"
)

func TestAnAdditionIsMissingOnlyFromWhatWasMadeWithoutIt(t *testing.T) {
	const before, after = "a()\nb()\n", "a()\nlog(größe+1)\nb()\n"
	added := new(Cuts).Edit(before, after)[0]
	for later, want := range map[string]bool{
		before:                            true,
		"a();\r\nb();\r\nc();\r\n":        true,
		after:                             false,
		"a();\nlog( größe + 1 );\nb();\n": false,
		"a()\nlog(size+1)\nb()\n":         false,
	} {
		if DropsAny([]Addition{added}, after, later) != want {
			t.Errorf("%q: want %v", later, want)
		}
	}
	if moved := new(Cuts).Edit(before, "b()\n  a();\n")[0]; len(moved) > 0 {
		t.Errorf("moving and formatting added %v", moved)
	}
}

func TestTypingThatComesWithCutTextIsMissedInEachOlderText(t *testing.T) {
	for name, texts := range map[string][]string{
		"two cuts, pasted at once":      {"a b c d e f", "a d e f", "a", "a b c d e f typed"},
		"an empty file, then half":      {"a b c d e f", "", "a b c", "a b c d e f typed"},
		"typed again, through an empty": {"a b c typed", "a b c", "", "a b c typed"},
	} {
		var cuts Cuts
		var added []Addition
		last := texts[len(texts)-1]
		for i, after := range texts[1:] {
			added = append(added, cuts.Edit(texts[i], after)...)
		}
		for _, older := range texts {
			if got := DropsAny(added, last, older); got != (older != last) {
				t.Errorf("%s: %q drops an addition: %v", name, older, got)
			}
		}
	}
}

func TestOnlyTheLatestCutsAreKept(t *testing.T) {
	var cuts Cuts
	for i := range 3 * keptCuts {
		cuts.Edit(strconv.Itoa(i), strconv.Itoa(i+1))
	}
	if len(cuts) != keptCuts {
		t.Errorf("%d cuts are kept", len(cuts))
	}
}
