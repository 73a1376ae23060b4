package lsp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentls/agent"
	"agentls/agent/events"
	"agentls/agent/model/modeltest"
	"agentls/lsp/api"
	"agentls/lsp/lsptest"
	"agentls/workspace/disk"
	"agentls/workspace/testenv"
)

func startReview(t *testing.T, config string, files map[string]string) *lsptest.Session {
	t.Parallel()
	s := lsptest.Start(t, lsptest.Options{Flags: api.Flags{Events: true, Save: true}, Config: config, Files: files})
	s.Model.AllowBreaks(1 << 20)
	return s
}

func unreviewed(s *lsptest.Session, thread string) (diffs []api.FileDiff) {
	s.Must(api.Diff, api.Arguments{Scope: api.Unreviewed, Thread: thread}, &diffs)
	return diffs
}

// summary writes each file as NAME:KIND, and each hunk as STATE(OLD>NEW).
func summary(diffs []api.FileDiff) string {
	var parts []string
	for _, file := range diffs {
		parts = append(parts, filepath.Base(file.URI.FsPath())+":"+file.Kind)
		for _, h := range file.Hunks {
			state := map[bool]string{false: string(h.State), true: "edited"}[h.Edited]
			parts = append(parts, fmt.Sprintf("%s(%s>%s)", state, strings.TrimSpace(h.Old), strings.TrimSpace(h.New)))
		}
	}
	return strings.Join(parts, " ")
}

func wantReview(t *testing.T, s *lsptest.Session, want string) {
	t.Helper()
	wantEqual(t, "the review", summary(unreviewed(s, "")), want)
}

var inNewThread = api.Arguments{Thread: "new"}

func TestOneReviewSpansTurnsThreadsAndRestarts(t *testing.T) {
	s := startReview(t, "", map[string]string{"a": "one\n-\ntwo\n-\nthree\n"})
	first := s.Complete(inNewThread, patching("a", "one", "1"), finished).Thread
	s.Complete(prompting("Again."), patching("a", "1", "uno"), finished)
	s.Complete(prompting("Why?"), finished)
	var turn []api.FileDiff
	s.Must(api.Diff, nil, &turn)
	wantEqual(t, "the last turn that changed anything", summary(turn), "a:changed landed(1>uno)")
	second := s.Complete(inNewThread, patching("a", "two", "2"), finished).Thread
	s.Ask(inNewThread, patching("a", "three", "3"), refused)
	s.Stop()
	s.Launch()
	wantReview(t, s, "a:changed landed(one>uno) landed(two>2) proposed(three>3)")
	wantEqual(t, "one thread's part", summary(unreviewed(s, first)), "a:changed landed(one>uno)")

	hunks := unreviewed(s, "")[0].Hunks
	s.Must(api.Keep, api.Arguments{Thread: second}, nil)
	s.Must(api.Undo, api.Arguments{Hunk: hunks[0].ID}, nil)
	s.Must(api.Accept, api.Arguments{Hunk: hunks[2].ID}, nil)
	wantEqual(t, "a", s.Text("a"), "one\n-\n2\n-\n3\n")
	wantReview(t, s, "a:changed landed(three>3)")
	s.Must(api.Keep, nil, nil)
	wantReview(t, s, "")
}

func TestAListOfFilesMeansThoseAndNoMore(t *testing.T) {
	s := startReview(t, "", map[string]string{"a": "1\n", "b": "1\n", "c": "1\n"})
	s.Complete(inNewThread, running("sed -i s/1/2/ a b c"), finished)
	s.Must(api.Undo, fields{"uris": []string{}}, nil)
	if err := s.Command(api.Undo, fields{"uris": []any{s.URI("a")}, "hunk": "x"}, nil); err == nil {
		t.Error("a hunk beside uris was taken")
	}
	s.Must(api.Undo, fields{"uris": []any{s.URI("a"), s.URI("c")}}, nil)
	wantReview(t, s, "b:changed landed(1>2)")
}

func TestASecondClickHitsNoOtherHunk(t *testing.T) {
	s := startReview(t, "", map[string]string{"a": strings.Repeat("-\n=\n", 4)})
	s.Complete(inNewThread, running(`sed -i 's/^-/&\nnew/' a`), finished)
	hunks := unreviewed(s, "")[0].Hunks
	s.Type("a", "-\n", "typed\n-\n")
	for range 2 {
		s.Must(api.Undo, api.Arguments{Hunk: hunks[0].ID}, nil)
		s.Must(api.Keep, api.Arguments{Hunk: hunks[1].ID}, nil)
	}
	s.Must(api.Undo, api.Arguments{Hunk: hunks[3].ID}, nil)
	wantEqual(t, "a", s.Text("a"), "typed\n-\n=\n-\nnew\n=\n-\nnew\n=\n-\n=\n")
	if left := unreviewed(s, "")[0].Hunks; len(left) != 1 || left[0].ID != hunks[2].ID {
		t.Errorf("left: %+v", left)
	}
}

func TestWhatIsCommittedOrRestoredLeavesTheReview(t *testing.T) {
	testenv.Lengthy(t)
	s := startReview(t, "", map[string]string{"a": "a\n", "b": "b\n", "c": "c\n", "d": "d\n", "e": "e\n"})
	s.Complete(inNewThread, running("echo A > a; echo B > b; echo C > c; rm d; mv e f; echo new > g"), finished)
	awaitFiles := func(n int) {
		testenv.Eventually(t, fmt.Sprint("the plugin is told of ", n, " files"), func() bool {
			told := s.Events(events.Review)
			return len(told) > 0 && len(told[len(told)-1].Files) == n
		})
	}
	awaitFiles(7)
	s.Type("c", "C", "c")
	s.Flush()
	awaitFiles(6)
	testenv.Git(t, s.Root, "add", "a", "d", "e", "f", "g")
	testenv.Git(t, s.Root, "commit", "-m", "some")
	awaitFiles(1)
	wantReview(t, s, "b:changed landed(b>B)")
	s.Complete(inNewThread, patching("a", "A", "AA"), finished)
	wantReview(t, s, "a:changed landed(A>AA) b:changed landed(b>B)")
}

func TestALinkOrABinaryFileStaysInTheReviewUntilACommitHasThatVersion(t *testing.T) {
	testenv.Lengthy(t)
	s := startReview(t, "", map[string]string{"a": "a\n", "picture": "\x000", "pointer": "\x000", "sealed": "\x000"})
	s.Complete(inNewThread, running(`ln -s one link; printf '\0001' > picture; : > pointer; head -c 9000000 /dev/zero > large`), finished)
	testenv.Git(t, s.Root, "add", "-A")
	s.Complete(inNewThread, running(`ln -sf two link; printf '\0002' | tee -a pointer sealed large > picture; echo A > a`), finished)
	testenv.Git(t, s.Root, "commit", "-m", "Earlier versions", "-i", "a")
	var names []string
	for _, file := range unreviewed(s, "") {
		names = append(names, filepath.Base(file.URI.FsPath()))
	}
	wantEqual(t, "the review", fmt.Sprint(names), "[large link picture pointer sealed]")
	testenv.Write(t, s.Path(".git/info/attributes"), "pointer filter=pointer\nsealed filter=sealed\n")
	testenv.Git(t, s.Root, "-c", "filter.pointer.clean=cksum", "-c", "filter.sealed.clean=gzip", "commit", "-am", "All")
	wantReview(t, s, "")
}

func TestWhatACommitLacksOfAFileStaysInTheReview(t *testing.T) {
	testenv.Lengthy(t)
	s := startReview(t, "", map[string]string{"part": "one\n-\ntwo\n", "mode": "a\n", "both": "a\n", "staged": "a\n"})
	s.Complete(inNewThread, running("sed -i 's/one/1/; s/two/2/' part; chmod +x mode both; echo b > both; echo b > staged"), finished)
	testenv.Write(t, s.Path("part"), "1\n-\ntwo\n")
	testenv.Write(t, s.Path("staged"), "mine\na\n")
	testenv.Git(t, s.Root, "add", "part", "mode", "staged")
	testenv.Git(t, s.Root, "-c", "core.filemode=false", "add", "both")
	testenv.Git(t, s.Root, "commit", "-m", "Some")
	testenv.Write(t, s.Path("part"), "1\n-\n2\n")
	testenv.Write(t, s.Path("staged"), "b\n")
	testenv.Git(t, s.Root, "add", "staged")
	wantReview(t, s, "both:changed landed(b>b) part:changed landed(two>2) staged:changed landed(a>b)")
}

func TestACommittedModeOrLargeFileIsNotReverted(t *testing.T) {
	testenv.Lengthy(t)
	s := startReview(t, "", map[string]string{"script": "a\n"})
	s.Complete(inNewThread, running("echo b > script; chmod +x script; head -c 9000000 /dev/zero > large"), finished)
	testenv.Git(t, s.Root, "add", "large")
	testenv.Git(t, s.Root, "update-index", "--cacheinfo", "100755,"+strings.TrimSpace(testenv.Git(t, s.Root, "rev-parse", "HEAD:script"))+",script")
	testenv.Git(t, s.Root, "commit", "-m", "Some")
	testenv.Write(t, s.Path("large"), "mine\n")
	wantReview(t, s, "script:changed landed(a>b)")
	s.Must(api.Undo, api.Arguments{Scope: api.Unreviewed}, nil)
	wantEqual(t, "executable", disk.Lstat(s.Path("script")).Mode&0o100 != 0, true)
}

func TestAcceptingAsideOutputThatTheUserHasReplacedSaysSo(t *testing.T) {
	testenv.Lengthy(t)
	s := startReview(t, "", map[string]string{".gitignore": "*.log\n"})
	aside := s.Complete(inNewThread, running("echo built > a.log"), finished).Aside
	testenv.Write(t, s.Path("a.log"), "mine\n")
	if err := s.Command(api.Accept, api.Arguments{URI: aside[0]}, nil); err == nil || !strings.Contains(err.Error(), "no longer aside") {
		t.Errorf("got %v", err)
	}
	wantEqual(t, "a.log", s.Text("a.log"), "mine\n")
}

func TestRewindGoesBackAndForwardAroundTyping(t *testing.T) {
	s := startReview(t, "", map[string]string{"a": "one\n-\ntwo\n-\nend\n"})
	s.Complete(prompting("First."), patching("a", "one", "1"), finished)
	s.Complete(prompting("Second."), running("sed -i s/two/2/ a; mkdir -p d/e; echo new > d/e/b"), finished)
	s.Type("a", "end", "typed")
	var result api.Reviewed
	s.Must(api.Rewind, api.Arguments{Before: 1}, &result)
	_, err := os.Stat(s.Path("d"))
	wantEqual(t, "back", fmt.Sprint(result.Prompt, s.Text("a"), os.IsNotExist(err)), "First.one\n-\ntwo\n-\ntyped\ntrue")
	wantReview(t, s, "")
	undone := s.AwaitEvent(events.Undone, 1)
	wantEqual(t, "the event", fmt.Sprint(undone.Turns, undone.Forward), "[1 2] [1 2]")

	s.Type("a", "typed", "typed more")
	s.Stop()
	s.Launch()
	s.Must(api.Rewind, api.Arguments{Thread: result.Thread, Turn: new(2)}, nil)
	wantEqual(t, "forward", s.Text("a")+s.Text("d/e/b"), "1\n-\n2\n-\ntyped more\nnew\n")
	wantReview(t, s, "a:changed landed(one>1) landed(two>2) b:created landed(>new)")
	s.Must(api.Undo, nil, nil)
	s.Complete(prompting("Third."), finished)
	wantText(t, s.LastRequest().Body, "First.", "!Second.")
	wantText(t, s.Command(api.Rewind, api.Arguments{Turn: new(2)}, nil), "no way to it")
	wantText(t, s.Command(api.Rewind, api.Arguments{Turn: new(9)}, nil), "no turn 9")
	wantText(t, s.Command(api.Rewind, nil, nil), "needs either")
}

func TestUndoSaysWhatItLeftAndKeepsItsChance(t *testing.T) {
	s := startReview(t, "", map[string]string{"a": "one\n-\ntwo\n"})
	s.Complete(prompting("First."), running("echo kept > b"), finished)
	s.Must(api.Keep, nil, nil)
	s.Complete(prompting("Second."), running("sed -i 's/one/1/; s/two/2/' a"), finished)
	s.Type("a", "2", "my 2")
	var result api.Reviewed
	s.Must(api.Undo, nil, &result)
	wantEqual(t, "left", fmt.Sprint(result.Left), fmt.Sprint([]api.Left{{URI: s.URI("a"), Reason: "you changed the same lines"}}))
	wantReview(t, s, "a:changed edited(two>my 2)")
	for range 2 {
		s.Must(result.Anyway.Command, result.Anyway.Arguments[0], nil)
	}
	wantEqual(t, "anyway", s.Text("a")+s.Text("b"), "one\n-\ntwo\nkept\n")
	s.AwaitShown("until you save")
	s.Must(api.Rewind, api.Arguments{Turn: new(2)}, nil)
	wantEqual(t, "forward", s.Text("a"), "1\n-\nmy 2\n")
	s.Must(api.Rewind, api.Arguments{Turn: new(0)}, nil)
	wantReview(t, s, "") // to undo what was kept is no new change
}

func TestWhatWasDiscardedOrRevertedNeverComesBack(t *testing.T) {
	s := startReview(t, "", map[string]string{"a": "one\n-\ntwo\n-\nthree\n"})
	s.Ask(prompting("Fail."), running("sed -i 's/one/1/; s/two/2/; s/three/3/' a"), refused)
	s.Complete(api.Arguments{Prompt: "Why?", Mode: "read"}, finished)
	s.Must(api.Discard, api.Arguments{URI: s.URI("a"), Range: s.Range("a", "one")}, nil)
	s.Complete(prompting("Land."), finished)
	s.Must(api.Undo, api.Arguments{URI: s.URI("a"), Range: s.Range("a", "2")}, nil)
	s.Must(api.Rewind, api.Arguments{Turn: new(1)}, nil)
	wantReview(t, s, "a:changed proposed(three>3)")
	s.Must(api.Discard, nil, nil)
	s.Must(api.Rewind, api.Arguments{Turn: new(3)}, nil)
	s.Complete(prompting("Go on."), finished)
	wantEqual(t, "a", s.Text("a"), "one\n-\ntwo\n-\nthree\n")
}

func TestAnOldRevertCostsNoNewerProposal(t *testing.T) {
	s := startReview(t, "edit_mode = 'review'", map[string]string{"a": "one\n"})
	s.Complete(prompting("Try."), running("echo first > a; echo first > new"), finished)
	s.Must(api.Accept, nil, nil)
	s.Must(api.Undo, api.Arguments{Scope: api.Unreviewed}, nil)
	s.Complete(prompting("Otherwise."), running("echo second > a; echo second > new"), finished)
	s.Complete(prompting("Why?"), finished)
	s.Must(api.Undo, nil, nil)
	wantReview(t, s, "a:changed proposed(one>second) new:created proposed(>second)")
}

func TestAnotherPickBringsBackNoRevertedChange(t *testing.T) {
	f := startForked(t, lsptest.Options{Files: map[string]string{"f.txt": threeLines}}, scripts{
		"":          {patching("f.txt", "b", "earlier"), refused},
		"attempt 1": {patching("f.txt", "a", "one")}, "attempt 2": {patching("f.txt", "c", "two")},
	})
	f.Ask(prompting("Fail."))
	f.Complete(api.Arguments{Attempts: 2})
	f.pick(1)
	f.Must(api.Undo, api.Arguments{URI: f.URI("f.txt"), Range: f.Range("f.txt", "earlier")}, nil)
	f.pick(2)
	wantEqual(t, "with 2", f.Text("f.txt"), "a\n1\n2\nb\n1\n2\ntwo\n")
	f.pick(1)
	wantEqual(t, "with 1", f.Text("f.txt"), "one\n1\n2\nb\n1\n2\nc\n")
}

func TestARewindToNoTurnCancelsNothing(t *testing.T) {
	s := startReview(t, "", nil)
	goOn := make(chan struct{})
	s.Model.Push(answer{Text: "Done.", Before: func(*modeltest.Request) { <-goOn }})
	s.Begin(api.Arguments{})
	s.AwaitRequest(1)
	refusal := s.Command(api.Rewind, api.Arguments{Turn: new(7)}, nil)
	close(goOn)
	wantText(t, refusal, "has no turn 7")
	wantEqual(t, "status", s.AwaitEvent(events.TurnEnded, 1).Status, events.Completed)
}

func TestASecondClickOnRevertSparesWhatWasKept(t *testing.T) {
	s := startReview(t, "", map[string]string{"a": "one\n-\ntwo\n-\nthree\n"})
	s.Open("a")
	s.Complete(prompting("Count."), running("sed -i 's/one/1/; s/two/2/; s/three/3/' a"), finished)
	s.Must(api.Keep, api.Arguments{URI: s.URI("a"), Range: s.Range("a", "2")}, nil)
	actions := s.Actions("a", s.Range("a", "1\n-\n2\n-\n3"))
	revert := actions[slices.IndexFunc(actions, func(a lsptest.Action) bool { return a.Title == "Agent: Revert" })].Command
	for range 2 {
		s.Must(revert.Command, revert.Arguments[0], nil)
		wantEqual(t, "a", s.Text("a"), "one\n-\n2\n-\nthree\n")
	}
}

func TestRedoKeepsTheAgentsVersionUntilThereIsANewOne(t *testing.T) {
	s := startReview(t, "edit_mode = 'review'", map[string]string{"a": "one\n"})
	s.Complete(inNewThread, patching("a", "one", "1"), finished)
	s.Type("a", "one", "mine")
	for _, reply := range []answer{refused, finished} {
		s.Model.Push(reply)
		s.Must(api.Redo, api.Arguments{Wait: true}, nil)
		wantReview(t, s, "a:changed conflict(mine>1)")
	}
	s.Model.Push(patching("a", "mine", "mine 1"), finished)
	s.Must(api.Redo, api.Arguments{Wait: true}, nil)
	wantReview(t, s, "a:changed proposed(mine>mine 1)")
	s.Must(api.Undo, nil, nil)
	wantReview(t, s, "a:changed conflict(mine>1)")
}

func TestARenameIsOneEntryWithItsEditsAsHunks(t *testing.T) {
	s := startReview(t, "", map[string]string{"a": "one\nsome lines\nthat stay\ntwo\nas they are\nend\n"})
	s.Type("a", "end", "typed")
	s.Complete(inNewThread, running("mv a b; sed -i 's/one/1/; s/two/2/' b"), finished)
	wantReview(t, s, "b:renamed proposed(>) proposed(one>1) proposed(two>2)")
	wantEqual(t, "from", unreviewed(s, "")[0].From, s.URI("a"))
	s.Must(api.Accept, nil, nil)
	s.Complete(prompting("On."), running("mv b c"), finished)
	wantReview(t, s, "c:renamed landed(>) landed(one>1) landed(two>2)")
	hunks := unreviewed(s, "")[0].Hunks
	s.Must(api.Undo, api.Arguments{Hunk: hunks[1].ID}, nil)
	s.Must(api.Keep, api.Arguments{Hunk: hunks[2].ID}, nil)
	wantReview(t, s, "c:renamed landed(>)")
	s.Type("c", "typed", "typed more")
	s.Must(api.Undo, api.Arguments{Hunk: hunks[0].ID}, nil)
	wantEqual(t, "a", s.Text("a"), "one\nsome lines\nthat stay\n2\nas they are\ntyped more\n")
	wantReview(t, s, "")
}

func TestAFileThatTheUserDeletedStaysGoneUnderAnOldProposal(t *testing.T) {
	s := startReview(t, "", map[string]string{"edited": "a\n", "moved": "m\n"})
	s.Ask(inNewThread, running("echo b >> edited; mv moved target"), refused)
	testenv.Git(t, s.Root, "rm", "edited", "moved")
	s.Complete(prompting("Go on."), running("ls; echo listed"), finished)
	wantText(t, s.LastRequest().AddedText(), "listed", "!edited", "!target")
	var result api.Reviewed
	s.Must(api.Accept, nil, &result)
	wantText(t, result.Left, "deleted or moved")
	if left, _ := filepath.Glob(s.Path("[a-z]*")); left != nil {
		t.Errorf("came back: %v", left)
	}
	s.Must(api.Accept, api.Arguments{URI: s.URI("edited")}, nil)
	wantEqual(t, "accepted by name", s.Text("edited"), "a\nb\n")
}

func TestAcceptDuringATurnDropsNoWrite(t *testing.T) {
	const count = 30
	s := startReview(t, "edit_mode = 'review'", map[string]string{"a": "end\n"})
	steps, want := []answer{}, ""
	for i := range count {
		steps, want = append(steps, patching("a", "end", fmt.Sprint(i, "\n+end"))), fmt.Sprint(want, i, "\n")
	}
	thread := api.Arguments{Thread: s.Begin(inNewThread, append(steps, finished)...)}
	for len(s.Events(events.TurnEnded)) == 0 {
		s.Must(api.Accept, thread, nil)
	}
	s.Must(api.Accept, thread, nil)
	wantEqual(t, "a", s.Text("a"), want+"end\n")
}

func TestAnotherProcessSharesTheReviewAndCanTakeAThreadThatIsOnlyShown(t *testing.T) {
	one := startReview(t, "", map[string]string{"a": "a\n", "b": "b\n"})
	one.Complete(inNewThread, patching("a", "a", "A"), finished)
	failed := one.Ask(inNewThread, patching("b", "b", "B"), refused).Thread
	one.Stop()
	one.Launch()
	wantReview(t, one, "a:changed landed(a>A) b:changed proposed(b>B)")
	options := one.Options
	options.Root, options.Provider = one.Root, ""
	two := lsptest.Start(t, options)
	wantReview(t, two, "a:changed landed(a>A) b:changed proposed(b>B)")
	two.Must(api.Keep, nil, nil)
	two.Must(api.Accept, api.Arguments{Thread: failed}, nil)
	wantReview(t, one, "b:changed landed(b>B)")
}

func TestNothingIsWrittenBeneathADocumentThatIsOpenedAsUnsaved(t *testing.T) {
	const stored = "cells\n"
	s := startReview(t, "", map[string]string{"gone": stored, "moved": stored + "2\n", "replaced": stored})
	for _, name := range []string{"gone", "moved", "replaced"} {
		s.Notify("textDocument/didOpen", fields{"textDocument": fields{"uri": s.URI(name), "version": 1, "text": testenv.Read(t, s.Path(name)), "unsaved": true}})
	}
	s.Complete(prompting("Tidy."), running(`rm gone; mv moved there; printf '\0' >replaced`), finished)
	s.Must(api.Accept, nil, nil)
	for _, name := range []string{"gone", "moved", "replaced"} {
		wantText(t, testenv.Read(t, s.Path(name)), stored)
		s.Notify("textDocument/didClose", fields{"textDocument": fields{"uri": s.URI(name)}})
	}
	s.Must(api.Accept, nil, nil)
	wantEqual(t, "replaced", testenv.Read(t, s.Path("replaced")), "\x00")
	wantEqual(t, "there", testenv.Read(t, s.Path("there")), stored+"2\n")
}

func TestAnAcceptStartsNoTurnUnderReadOnly(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		last, accept agent.Mode
		mends        bool
	}{{agent.ModeRead, "", false}, {agent.ModeAgent, agent.ModeRead, false}, {agent.ModeRead, agent.ModeAgent, true}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			s := lsptest.Start(t, lsptest.Options{
				Flags: api.Flags{Events: true, Save: true, Diagnostics: true}, Config: "edit_mode = 'review'", Files: map[string]string{"a": "good\n"},
			})
			s.Model.AllowBreaks(1 << 20)
			s.Hook(lsptest.Hooks{Diagnose: func(text string) (found []api.Diagnostic) {
				if text == "bad\n" {
					found = append(found, api.Diagnostic{Severity: 1, Message: "it is bad"})
				}
				return found
			}})
			s.Open("a")
			s.Complete(prompting("Change it."), patching("a", "good", "bad"), finished)
			s.Complete(api.Arguments{Prompt: "Why?", Mode: c.last}, finished)
			if c.mends {
				s.Model.Push(finished)
			}
			s.Must(api.Accept, api.Arguments{Mode: c.accept}, nil)
			if c.mends {
				s.AwaitEvent(events.TurnEnded, 3)
				wantText(t, s.LastRequest().AddedText(), "it is bad")
				return
			}
			testenv.Eventually(t, "the errors are named", func() bool {
				return slices.ContainsFunc(s.Events(events.Notice), func(e api.Event) bool { return strings.Contains(e.Message, "1 new error") })
			})
			wantEqual(t, "turns", len(s.Events(events.TurnStarted)), 2)
		})
	}
}
