package text

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"agentls/workspace/testenv"
)

func TestApplyToLinesDoesWhatNeovimDoesWithEditsForAnotherText(t *testing.T) {
	testenv.Slow(t)
	random := rand.New(rand.NewPCG(1, 0))
	someLines := func() string {
		var s strings.Builder
		for range 1 + random.IntN(6) {
			for range random.IntN(4) {
				s.WriteString([]string{"a", "b", "é", "中", "😀"}[random.IntN(5)])
			}
			s.WriteString("\n")
		}
		return s.String()
	}
	cases := make([]struct {
		Text  string
		Edits []Edit
	}, 2000)
	for i := range cases {
		cases[i].Text, cases[i].Edits = someLines(), append([]Edit{}, UTF16.Edits(someLines(), someLines())...)
	}
	input, _ := json.Marshal(cases)
	nvim := exec.Command(testenv.Program(t, "nvim"), "--clean", "-l", "testdata/apply.lua")
	nvim.Stdin = bytes.NewReader(input)
	printed, err := nvim.Output()
	var results []string
	if err != nil || json.Unmarshal(printed, &results) != nil {
		t.Fatalf("nvim: %v: %s", err, printed)
	}
	for i, c := range cases {
		if got := UTF16.ApplyToLines(c.Text, c.Edits); got != results[i] {
			t.Fatalf("%q with %+v: got %q, and Neovim %q", c.Text, c.Edits, got, results[i])
		}
	}
}
