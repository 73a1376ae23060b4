package lsp_test

import (
	"strings"
	"testing"

	"agentls/lsp/lsptest"
	"agentls/workspace/testenv"
)

func awaiting(condition string) string { return "until " + condition + "; do sleep 0.01; done; " }

// startLateFormatter starts a process that reads a.txt at once, and writes it back once $TMPDIR/go exists.
func startLateFormatter(t *testing.T) *lsptest.Session {
	s := lsptest.Start(t, lsptest.Options{Files: map[string]string{"a.txt": "a\n-\nb\n", "notes": "ONLY COPY\n"}})
	s.Open("a.txt")
	formatter := "old=$(cat a.txt); touch $TMPDIR/read; " + awaiting("[ -e $TMPDIR/go ]") + `echo "$old formatted" > a.txt; sleep 100`
	s.Complete(prompting("Format."), starting(formatter), running(awaiting("[ -e $TMPDIR/read ]")), finished)
	return s
}

func TestAProcessThatWritesBesideACommandDoesNotTakeTheUsersTyping(t *testing.T) {
	testenv.Lengthy(t)
	t.Parallel()
	typing := func(old, typed string) func(*lsptest.Session) {
		return func(s *lsptest.Session) { s.Type("a.txt", old, typed) }
	}
	type acts = []func(*lsptest.Session)
	save := func(s *lsptest.Session) { s.Save() }
	fill := func(s *lsptest.Session) { s.Complete(prompting("Look."), running("cat a.txt"), finished) }
	for name, did := range map[string]acts{
		"unsaved":                  {typing("a", "a\ntyped")},
		"saved":                    {typing("a", "a\ntyped"), save},
		"on the formatted line":    {typing("b", "b typed")},
		"beside that line":         {typing("b", "b\ntyped")},
		"a line that the file has": {typing("a", "-\na")},
		"more, and deleted again":  {typing("a", "a\ntyped"), fill, typing("b", "b debug"), fill, typing(" debug", "")},
		"between cut and paste":    {typing("b\n", ""), fill, typing("a", "a\ntyped"), fill, typing("-\n", "-\nb\n")},
		"through an empty file":    {typing("a\n-\nb\n", ""), save, fill, typing("", "a\ntyped\n-\nb\n"), save},
		"through half a save":      {typing("-\nb\n", ""), save, fill, typing("a\n", "a\n-\nb\ntyped\n"), save},
		"with a paste":             {typing("-\nb\n", ""), fill, typing("a\n", "-\nb\ntyped\na\n")},
		"under a patch": {typing("a", "a\ntyped"), func(s *lsptest.Session) {
			s.Complete(prompting("Edit."), patching("a.txt", "-", "patched"), finished)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startLateFormatter(t)
			for _, act := range did {
				act(s)
			}
			typed := s.Text("a.txt")
			s.Complete(prompting("Wait."), running("cp a.txt $TMPDIR/go; "+awaiting("grep -q formatted a.txt")), finished)
			wantEqual(t, "a.txt", s.Text("a.txt"), typed)
			wantText(t, s.Shown(), "a.txt waits", "recent edit")
			wantText(t, lastOutput(s), "a.txt waits", "recent edit")
		})
	}
}

func TestAProcessThatWritesJustAsTheTypingReachesItDoesNotTakeThat(t *testing.T) {
	testenv.Lengthy(t)
	t.Parallel()
	rest := strings.Repeat("a line that makes the file slow to write and read\n", 20_000)
	s := lsptest.Start(t, lsptest.Options{Files: map[string]string{"a.txt": "a\n" + rest}})
	s.Open("a.txt")
	formatter := `(cat a.txt; echo formatted) > $TMPDIR/new; ` + `while read -r first < a.txt; [ "$first" = a ]; do :; done; ` +
		`cat $TMPDIR/new > a.txt; sleep 0.1; cat $TMPDIR/new > a.txt; touch $TMPDIR/done; sleep 100`
	s.Complete(prompting("Format."), starting(formatter), running(awaiting("grep -q formatted $TMPDIR/new")), finished)
	s.Type("a.txt", "a", "a typed")
	s.Complete(prompting("Wait."), running("cp a.txt $TMPDIR/go; "+awaiting("[ -e $TMPDIR/done ]")), finished)
	first, _, _ := strings.Cut(s.Text("a.txt"), "\n")
	wantEqual(t, "the first line", first, "a typed")
}

func TestADeletionWaitsWithALateWriteThatMayHoldItsText(t *testing.T) {
	testenv.Lengthy(t)
	t.Parallel()
	for _, pause := range []string{"0", "0.5"} { // the view is collected in the longer one
		t.Run(pause, func(t *testing.T) {
			t.Parallel()
			s := startLateFormatter(t)
			s.Type("a.txt", "a", "a\ntyped")
			s.Complete(prompting("Join."), running(`f=a.txt; git show HEAD:$f | cat - notes > $f; sleep `+pause+`; rm notes`), finished)
			wantEqual(t, "files", s.Text("a.txt")+s.Text("notes"), "a\ntyped\n-\nb\nONLY COPY\n")
			wantText(t, lastOutput(s), "notes waits")
		})
	}
}

func TestBesideAProcessACommandStillChangesWhatTheAgentHasAdded(t *testing.T) {
	testenv.Lengthy(t)
	t.Parallel()
	for line, want := range map[string]string{
		"git restore .":                                  "a\n-\nb\n",
		"sed -i /debug/d a.txt":                          "a\n-\nb\n",
		"git ls-files | xargs sed -i 's/debug/trace/'":   "a\ntrace(x=1)\n-\nb\n",
		"git ls-files | xargs sed -i 's/(x=1)/ x = 1;/'": "a\ndebug x = 1;\n-\nb\n",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			s := startLateFormatter(t)
			s.Complete(prompting("Debug."), patching("a.txt", "a", "a\n+debug(x=1)"), finished)
			s.Complete(prompting("Change that."), running(line), finished)
			wantEqual(t, "a.txt", s.Text("a.txt"), want)
		})
	}
}
