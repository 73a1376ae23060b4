package change

import (
	"slices"
	"strings"
	"testing"

	"agentls/workspace/disk"
	"agentls/workspace/text"
)

// file has a line for each word. "_" stands for a space, and "" for no file.
func file(words string) disk.File {
	if words == "" {
		return disk.File{}
	}
	return disk.Regular(strings.NewReplacer(" ", "\n", "_", " ").Replace(words) + "\n")
}

func TestAWayBackLeadsToTheUsersOwnText(t *testing.T) {
	for _, c := range []struct{ first, landed, typed, second, reverted, forced string }{
		{"a - b", "A - b", "A - b x", "A - B x", "a - b x", "a - b x"},
		{"a - b", "A - b", "A! - b", "A! - B", "A! - b", "a - b"},
		{"a - b", "A - b", "A! - b", "Z - b", "A! - b", "A! - b"},
		{"a - b", "A - b", "a - b", "a - B", "a - b", "a - b"},
		{"", "a - b", "a - b", "a - B", "", ""},
		{"", "a - b", "a! - b", "a! - B", "a! - B", ""},
		{"", "a - b", "a! - b", "Z - b", "a! - b", "a! - b"},
		{"a", "A", "A!", "", "A!", "A!"},
	} {
		back := Change{file(c.landed), file(c.first)}.Behind(Change{file(c.typed), file(c.second)}).BackAgainst(file(c.second))
		if reverted, forced := back.UserWith(text.In(text.Clean)), back.UserWith(Pending); reverted != file(c.reverted) || forced != file(c.forced) {
			t.Errorf("%+v: got %q and %q", c, reverted.Data, forced.Data)
		}
	}
}

func TestAnUndoBesideAChangeLeavesItToBeFormatted(t *testing.T) {
	back := Change{file("a new kept b"), file("a kept b")}.BehindUndo(Change{file("a new kept b"), file("a new b")})
	if got := back.BackAgainst(file("a new; b")).UserWith(text.In(text.Clean)); got != file("a b") {
		t.Errorf("got %q", got.Data)
	}
}

func TestOnlyFormattingIsNoConflict(t *testing.T) {
	for _, c := range []struct{ before, landed, now, want string }{
		{"a - b", "x={a:1} - b", "x_=_{_a:_1_}; - b", "a - b"},
		{"a - b", "f('x',y) - b", `f( __"x", __y, ) - typed`, "a - typed"},
		{"{ a } end", "{ a } if(x){y} end", "{ a } if_(x)_{ __y } end", "{ a } end"},
		{"", "x=1", "x_=_1", ""},
		{"a - b", "x«1 - b", "x\u00a0«1 - b", "a - b"},
		{"a - b", "x=1 - b", "x_=_2 - b", "x_=_2 - b"},
		{"a - b", "x=1 - b", "x_=_1_#why - b", "x_=_1_#why - b"},
	} {
		if got := (Change{file(c.landed), file(c.before)}).BackAgainst(file(c.now)).UserWith(text.In(text.Clean)); got != file(c.want) {
			t.Errorf("%+v: got %q", c, got.Data)
		}
	}
}

func TestAnIDStaysWhileItsTwinsAreMadeOrDropped(t *testing.T) {
	for _, c := range []Change{{file("- x - x - x -"), file("- y - y - y -")}, {file("a b a b a b"), file("a x b a x b a x b")}} {
		for _, c := range []Change{c, c.Reversed()} {
			whole := c.Against(c.Base)
			ids := whole.IDs()
			if len(slices.Compact(slices.Sorted(slices.Values(ids)))) != 3 {
				t.Fatalf("%q: %v", c.Text.Data, ids)
			}
			for i, hunk := range whole.Hunks() {
				pick := func(h text.Hunk) bool { return h == hunk }
				made := whole.BaseWith(pick)
				for _, rest := range []*Comparison{Change{made, c.Text}.Against(made), whole.Without(pick).Against(c.Base)} {
					if got := rest.IDs(); !slices.Equal(got, slices.Delete(slices.Clone(ids), i, i+1)) {
						t.Errorf("%q without hunk %d: got %v of %v", c.Text.Data, i, got, ids)
					}
				}
			}
		}
	}
}

func TestAFileThatIsSavedInItsOwnEncodingKeepsIt(t *testing.T) {
	unsaved, saved := file("café a"), file("caf\xe9 a")
	for words, want := range map[string]disk.File{"café b": file("caf\xe9 b"), "café ü": saved} {
		if got := (Change{unsaved, file(words)}).Against(saved).UserWith(text.In(text.Clean)); got != want {
			t.Errorf("%s: got %q", words, got.Data)
		}
	}
}
