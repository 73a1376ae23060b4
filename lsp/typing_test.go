package lsp_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"agentls/agent/events"
	"agentls/lsp/api"
	"agentls/lsp/lsptest"
	"agentls/workspace"
	"agentls/workspace/testenv"
)

func TestAnEditWaitsForAPauseInSteadyTyping(t *testing.T) {
	s := lsptest.Start(t, lsptest.Options{Files: map[string]string{"a.txt": "mine\n-\nold\n"}})
	s.Open("a.txt")
	// The user types just ahead of each edit, until a gap between two shows that the server has held back.
	var last atomic.Int64
	s.Hook(lsptest.Hooks{BeforeEdit: func([]lsptest.Change) bool {
		now := time.Now().UnixMilli()
		if before := last.Swap(now); before == 0 || now-before < 250 {
			s.Type("a.txt", "mine", "mine!")
		}
		return true
	}})
	result := s.Complete(prompting("Edit."), patching("a.txt", "old", "new"), finished)
	buffer, _, _ := s.Buffer("a.txt")
	wantEqual(t, "state", result.Files[0].State, workspace.Landed)
	wantEqual(t, "the buffer, less the typing", strings.ReplaceAll(buffer, "!", ""), "mine\n-\nnew\n")
}

func TestAnEditThatMeetsABufferJustDroppedLandsOnce(t *testing.T) {
	testenv.Lengthy(t)
	for _, profile := range lsptest.Profiles {
		t.Run(profile.Name, func(t *testing.T) {
			t.Parallel()
			s := lsptest.Start(t, lsptest.Options{Editor: profile.Name, Files: map[string]string{"a.txt": "one\nold\nend\n"}})
			s.Type("a.txt", "one", "dropped\none")
			var once sync.Once
			s.Hook(lsptest.Hooks{BeforeEdit: func([]lsptest.Change) bool {
				once.Do(func() { s.Close("a.txt") })
				return true
			}})
			s.Complete(prompting("Edit."), patching("a.txt", "old", "new"), finished)
			wantEqual(t, "a.txt", s.Text("a.txt"), "one\nnew\nend\n")
		})
	}
}

func TestAFileThatIsClosedAsItsEditArrivesGetsItOnce(t *testing.T) {
	testenv.Lengthy(t)
	t.Parallel()
	s := lsptest.Start(t, lsptest.Options{Editor: "neovim", Unreported: true, Files: map[string]string{"a.txt": "a\nb\n"}})
	s.Open("a.txt")
	closeIt := sync.OnceFunc(func() { s.Close("a.txt") })
	s.Hook(lsptest.Hooks{BeforeEdit: func([]lsptest.Change) bool { closeIt(); return true }})
	s.Complete(prompting("Edit."), patching("a.txt", "a", "new\n+a"), finished)
	s.Save()
	wantEqual(t, "a.txt", s.Text("a.txt"), "new\na\nb\n")
}

func TestAnEditOnABufferJustRevertedIsNotSentAgainWhileEglotHoldsItsReport(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	s := lsptest.Start(t, lsptest.Options{Editor: "eglot", Files: map[string]string{"a.txt": "a\nb\n"}})
	s.Open("a.txt")
	revert := sync.OnceFunc(func() { s.Close("a.txt"); s.Open("a.txt") })
	s.Hook(lsptest.Hooks{KeepsTyping: true, BeforeEdit: func([]lsptest.Change) bool { revert(); return true }})
	s.Complete(prompting("Edit."), patching("a.txt", "a", "new\n+a"), finished)
	s.Complete(prompting("Why?"), finished)
	wantEqual(t, "proposals", s.Threads()[0].Proposals, 0)
	s.Save()
	wantEqual(t, "a.txt", s.Text("a.txt"), "new\na\nb\n")
}

func TestAFileThatIsSavedAndOpenedAfterAnUnreportedEditTakesTheNext(t *testing.T) {
	testenv.Lengthy(t)
	t.Parallel()
	s := lsptest.Start(t, lsptest.Options{Editor: "eglot", Unreported: true, Flags: api.Flags{Events: true}, Files: map[string]string{"a.txt": "a\nb\n"}})
	s.Complete(prompting("Edit."), patching("a.txt", "a", "A"), finished)
	s.Begin(prompting("Again."), held(patching("a.txt", "b", "B")), finished)
	s.AwaitRequest(3)
	s.Save()
	s.Open("a.txt")
	s.Sync()
	s.Model.Release()
	s.AwaitEvent(events.TurnEnded, 2)
	wantEqual(t, "a.txt", s.Text("a.txt"), "A\nB\n")
}

func TestAnEditThatShowsLateBelongsToItsOwnTurn(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	s := lsptest.Start(t, lsptest.Options{Editor: "eglot", Files: map[string]string{"a.txt": "old\n"}})
	s.Open("a.txt")
	s.Hook(lsptest.Hooks{KeepsTyping: true})
	s.Complete(prompting("Edit."), patching("a.txt", "old", "new"), finished)
	s.Insert("a.txt", len("new"), " and mine") // so only the next command tells that no more reports are due
	s.Complete(prompting("Why?"), finished)
	wantText(t, s.Shown(), "has not shown the edit yet")
	s.Must(api.Undo, nil, nil)
	wantEqual(t, "proposals", s.Threads()[0].Proposals, 0)
}
