package text

import (
	"strings"
	"testing"
)

func TestAnInsertionConflictsWithTypingBesideItOnlyIfThatHasItAlready(t *testing.T) {
	// The agent inserts after the second line, and the user writes over that line.
	const before, after = "return err\nx = open()\n", "last\n"
	for _, c := range []struct {
		inserted, typed string
		want            State
	}{
		{"f(x)", "x = open()!|f( x );", Conflict},
		{"f(x, y)", "x = open()!|f(|x,|y,|)", Conflict},
		{"retries = 3", "x = open()!|retries = 5", Conflict},
		{"retries := 3", "x = open()!|retries := 5", Conflict},
		{"retries: 3", "x = open()!|retries: 5", Conflict},
		{"RETRIES=3", "x = open()!|RETRIES=5", Conflict},
		{`"retries": 3,`, `x = open()!|"retries": 5,`, Conflict},
		{"let a = 1||let b = 2", "x = open()!|let b = 5", Conflict},
		{"x.close()", "x = open()!|#x.close()", Conflict},
		{"x.close()", "x = open()!|//x.close()", Conflict},
		{"- name: a|  run: b", "x = open()!|- name: c|  run: d", Clean},
		{"def f():|  n = 1", "x = open()!|def g():|  n = 2", Clean},
		{"std::sort(a)", "x = open()!|std::swap(a, b)", Clean},
		{"one()|two()", "x = open()!|// two()", Conflict},
		{"return err", "x = open()!|  return err;|more()", Conflict},
		{"- [ ] milk", "x = open()!|- [ ] milk|- [ ] eggs", Conflict},
		{"retry=3,", "x = open(retry=3)", Conflict},
		{`print("start")`, `x = open()!|print("mine")`, Clean},
		{"self.user_name = name", "x = open()!|self.user_id = 0", Clean},
		{"self.check(resp.status_code, 200)|y()", "x = open()!|self.check(resp.status_code, 404)", Clean},
		{"x.close()", "x = load(x.path)", Clean},
		{"x = 2", "x = 1|y = 2", Clean},
		{"import os", "x = open()!|import json", Clean},
		{"build", "dist/build", Clean},
		{"if a {|return err|}", "if x := open(); b {|return err|}|y()", Clean},
		{"a.b()|c()", "x = open()!|a.d()", Clean},
	} {
		lines := func(s string) string { return strings.ReplaceAll(s, "|", "\n") + "\n" }
		m := NewMerge(before+after, before+lines(c.inserted)+after, "return err\n"+lines(c.typed)+after)
		if len(m.Hunks) != 1 || m.Hunks[0].State != c.want {
			t.Errorf("%s beside %s: got %+v", c.inserted, c.typed, m.Hunks)
		}
	}
}
