package text

import "testing"

func TestAnAdditionIsMissingOnlyFromWhatWasMadeWithoutIt(t *testing.T) {
	const before, after = "a()\nb()\n", "a()\nlog(größe+1)\nb()\n"
	added := Removed{}.Edit(before, after)[0]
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
	if moved := (Removed{}).Edit(before, "b()\n  a();\n")[0]; len(moved) > 0 {
		t.Errorf("moving and formatting added %v", moved)
	}
}
