package text

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "3000")
	os.Exit(m.Run())
}

func every(Hunk) bool { return true }

func TestOffsetCountsUnitsAndClamps(t *testing.T) {
	const s = "😀 é 中x\r\nb"
	for _, c := range []struct {
		encoding Encoding
		at       Position
		rest     string
	}{
		{UTF16, Position{0, 6}, "x\r\nb"}, {UTF8, Position{0, 11}, "x\r\nb"},
		{UTF16, Position{0, 1}, " é 中x\r\nb"}, {UTF8, Position{0, 9}, "x\r\nb"},
		{UTF16, Position{0, 99}, "\r\nb"}, {UTF8, Position{1, 99}, ""}, {UTF8, Position{7, 0}, ""},
	} {
		if got := s[c.encoding.offset(s, c.at):]; got != c.rest {
			t.Errorf("%v: got %q, want %q", c, got, c.rest)
		}
	}
}

func TestMerge(t *testing.T) {
	for name, c := range map[string]struct {
		base, agent, user, want string
		state                   State
	}{
		"neighbouring lines":         {"a\nb\n", "a\nB\n", "A\nb\n", "A\nB\n", Clean},
		"same line":                  {"a\n", "b\n", "c\n", "c\n", Conflict},
		"same change":                {"a\nx\n", "b\nx\n", "b\nx\ny\n", "b\nx\ny\n", Present},
		"insertions at one place":    {"a\n", "a\nb\n", "a\nc\n", "a\nc\n", Conflict},
		"typing in a deletion":       {"a\nb\nc\n", "c\n", "a\nx\nb\nc\n", "a\nx\nb\nc\n", Conflict},
		"landed beside typing":       {"a\nb\n", "a\nn\nb\n", "A\nn\nb\n", "A\nn\nb\n", Conflict},
		"landed, its neighbour gone": {"a\nb\n", "a\nn\nb\n", "a\nn\n", "a\nn\n", Conflict},
		"landed, and then edited":    {"a\nb\n", "a\nn\nb\n", "A\nn; // why\nb\n", "A\nn; // why\nb\n", Conflict},
		"landed in part":             {"a\nb\n", "a\nm\nn\nb\n", "A\nn\nb\n", "A\nn\nb\n", Conflict},
		"only alike to the typing":   {"x = 0\n", "x = 0\nz = 1\n}\n", "x = 1\n}\n", "x = 1\n}\nz = 1\n}\n", Clean},
		"user's line ends":           {"a\nb\n", "a\nb\nc\n", "A\r\nb\r\n", "A\r\nb\r\nc\r\n", Clean},
		"save added a final end":     {"a\nb", "a\nb\nc", "a\nb\n", "a\nb\nc\n", Clean},
		"no final end":               {"a\nb", "a\nc", "A\nb", "A\nc", Clean},
		"agent adds a final end":     {"a\nb", "a\nb\n", "A\nb", "A\nb\n", Clean},
		"mixed ends stay":            {"a\r\nb\nc\r\n", "a\r\nB\nc\r\n", "A\r\nb\nc\r\n", "A\r\nB\nc\r\n", Clean},
	} {
		m := NewMerge(c.base, c.agent, c.user)
		if got := m.UserWith(In(Clean)); got != c.want || len(m.Hunks) != 1 || m.Hunks[0].State != c.state {
			t.Errorf("%s: got %q with %v", name, got, m.Hunks)
		}
	}
}

func someText(ends ...string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		var s strings.Builder
		for _, line := range rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "b", "}", "é😀", "è😁"}), 0, 70).Draw(t, "lines") {
			s.WriteString(line + rapid.SampledFrom(ends).Draw(t, "end"))
		}
		return s.String() + rapid.SampledFrom([]string{"", "z"}).Draw(t, "last")
	})
}

func edited(t *rapid.T, s, mark string) string {
	lines := parse(s).lines
	for i := range rapid.IntRange(0, 4).Draw(t, "edits") {
		start := rapid.IntRange(0, len(lines)).Draw(t, "start")
		end := rapid.IntRange(start, min(start+2, len(lines))).Draw(t, "end")
		lines = slices.Replace(lines, start, end, rapid.SliceOfN(rapid.SampledFrom([]string{fmt.Sprint(mark, i), "a", ""}), 0, 2).Draw(t, "new")...)
	}
	return strings.Join(lines, "\n") + rapid.SampledFrom([]string{"\n", "\n", ""}).Draw(t, "final")
}

func TestEditsRebuildTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old, updated := someText("\n", "\r\n").Draw(t, "old"), someText("\n", "\r\n").Draw(t, "new")
		encoding := rapid.SampledFrom([]Encoding{UTF8, UTF16}).Draw(t, "encoding")
		if got := encoding.Apply(old, encoding.Edits(old, updated)); got != updated {
			t.Fatalf("got %q", got)
		}
	})
}

func TestMergeKeepsEveryLineThatTheUserTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := someText("\n").Draw(t, "base")
		agent, user := edited(t, base, "agent"), edited(t, base, "user")
		m := NewMerge(base, agent, user)
		merged := m.UserWith(In(Clean))
		if strings.Count(merged, "user") != strings.Count(user, "user") {
			t.Fatalf("typing was lost or doubled: %q", merged)
		}
		if !m.Has(Conflict) && strings.Count(merged, "agent") != strings.Count(agent, "agent") {
			t.Fatalf("a change was lost or doubled: %q", merged)
		}
		if m.BaseWith(every) != agent || m.AgentWithout(every) != base || NewMerge(base, agent, base).UserWith(every) != agent {
			t.Fatalf("the hunks %v do not add up", m.Hunks)
		}
	})
}

func numbered(lines, period, step int) string {
	var s strings.Builder
	for i := range lines {
		fmt.Fprintf(&s, "\tvalue%d := compute(previous, %t)\n", i%period, step > 0 && i%step == 7)
	}
	return s.String()
}

func TestScatteredChangesStaySmall(t *testing.T) {
	for _, period := range []int{50_000, 13} {
		edits := UTF8.Edits(numbered(50_000, period, 0), numbered(50_000, period, 100))
		if len(edits) != 500 || slices.ContainsFunc(edits, func(e Edit) bool { return e.Text != "tru" }) {
			t.Errorf("lines that repeat every %d: got %d edits, the first %v", period, len(edits), edits[0])
		}
	}
}

func FuzzDecodeRoundTrips(f *testing.F) {
	for _, seed := range []string{"a\n", "\ufeffa", "\ufeff", "caf\xe9", "\xff\xfea\x00", "\xfe\xff\x00", "\xef\xbb\xbf\xe9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		if decoded, charset, ok := Decode(data); ok {
			if again, err := charset.Encode(decoded); err != nil || again != data || !utf8.ValidString(decoded) {
				t.Fatalf("%q came back as %q, %v", data, again, err)
			}
		}
	})
}

func FuzzPositions(f *testing.F) {
	f.Add("😀 é\r\nb", "è😁\n", uint16(0), uint16(1))
	f.Fuzz(func(t *testing.T, old, updated string, line, column uint16) {
		if !utf8.ValidString(old) || !utf8.ValidString(updated) {
			t.Skip()
		}
		for _, encoding := range []Encoding{UTF8, UTF16} {
			offset := encoding.offset(old, Position{int(line), int(column)})
			if !canCut(old, offset) || encoding.offset(old, encoding.advance(Position{}, old[:offset])) != offset {
				t.Fatalf("offset %d is no place", offset)
			}
			if got := encoding.Apply(old, encoding.Edits(old, updated)); got != updated {
				t.Fatalf("got %q", got)
			}
		}
	})
}

func BenchmarkKeystroke(b *testing.B) {
	buffer := NewBuffer(numbered(50_000, 50_000, 0))
	for b.Loop() {
		buffer.Apply(UTF16, Edit{Range{Position{25_000, 3}, Position{25_000, 3}}, "x"})
		buffer.Apply(UTF16, Edit{Range{Position{25_000, 3}, Position{25_000, 4}}, ""})
	}
}

func BenchmarkScatteredEdits(b *testing.B) {
	old, updated := numbered(50_000, 50_000, 0), numbered(50_000, 50_000, 100)
	for b.Loop() {
		UTF16.Edits(old, updated)
	}
}

func TestALoneCREndsALineOnlyWhereTheEditorSaysSo(t *testing.T) {
	const old, updated = "a\rb\r\nc\n", "a\rb\r\nC\n"
	for encoding, line := range map[Encoding]int{UTF8: 1, UTF8 | CREnds: 2, UTF16 | CREnds: 2} {
		edits := encoding.Edits(old, updated)
		if len(edits) != 1 || edits[0].Range.Start != (Position{line, 0}) || encoding.Apply(old, edits) != updated {
			t.Errorf("encoding %d: got %v", encoding, edits)
		}
	}
}
