package lsp_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"agentls/agent/events"
	"agentls/agent/model/modeltest"
	"agentls/lsp/api"
	"agentls/lsp/lsptest"
	"agentls/workspace/testenv"
)

var kills = flag.Int("kills", 40, "how often TestKillAtAnyMoment kills the server")

const killsOfAThread = 5

// killTrial is one thread whose server is killed in turn after turn. Each turn adds a word of its own to
// every file, so a word that is lost or doubled shows.
type killTrial struct {
	*lsptest.Session
	t      *testing.T
	random *rand.Rand
	tally  string // a file outside the draft, to which each command adds its word
	thread string
	typed  []string

	mu     sync.Mutex
	script []answer
	told   []string // "FILE WORD" for each change that the model has been told is made
}

func TestKillAtAnyMoment(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	var inTurn, inLanding atomic.Int32
	t.Cleanup(func() {
		t.Logf("%d kills: %d within a turn, %d of those within a landing", *kills, inTurn.Load(), inLanding.Load())
	})
	for seed := range *kills / killsOfAThread {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			k := newKillTrial(t, seed)
			for round := 0; round < killsOfAThread && !t.Failed(); round++ {
				edits := len(k.Seen().Changes)
				if k.killInTurn(round); k.Threads()[0].Status == string(events.Interrupted) {
					inTurn.Add(1)
					inLanding.Add(int32(min(1, len(k.Seen().Changes)-edits)))
				}
				k.recoverAndCheck()
			}
		})
	}
}

func newKillTrial(t *testing.T, seed int) *killTrial {
	k := &killTrial{t: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), tally: filepath.Join(testenv.Dir(t, map[string]string{"tally": ""}), "tally")}
	const text = "user\n1\n2\n3\nagent\n"
	k.Session = startProcess(t, lsptest.Options{
		Editor: lsptest.Profiles[seed%4].Name, Flags: api.Flags{Events: true, Save: seed/4%2 == 0},
		Files:  map[string]string{"open.txt": text, "closed.txt": text, "command.txt": text, "data.bin": "\x00" + text},
		Config: fmt.Sprintf("draft_view = %q\nsandbox_workspace_write.writable_roots = [%q]", []string{"auto", "mirror"}[k.random.IntN(2)], filepath.Dir(k.tally)),
	})
	k.Model.Push(answer{Repeat: true, Script: k.answer})
	k.thread = k.Complete(prompting("Start.")).Thread
	return k
}

func (k *killTrial) answer(r *modeltest.Request) answer {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.script) == 0 {
		return finished
	}
	next := k.script[0]
	k.script = k.script[1:]
	for _, output := range r.Outputs() {
		if strings.HasPrefix(output, "Changed ") || strings.Contains(output, "It changed: ") {
			k.told = append(k.told, next.Reasoning)
		} else if !strings.HasPrefix(output, "Exit code: 0\nbeside") && !strings.HasPrefix(output, "Process running") {
			k.t.Errorf("a call failed: %s", output)
		}
	}
	return next
}

func (k *killTrial) killInTurn(round int) {
	word := fmt.Sprint("w", round, ";")
	insert := func(name string) answer {
		return answer{Patch: fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n+%s\n agent\n*** End Patch", name, word)}
	}
	script := []answer{
		insert("open.txt"), running(fmt.Sprintf("echo '%s' >> %s; sleep 100 & sed -i 's/^agent/%[1]s\\n&/' command.txt data.bin", word, k.tally)), insert("closed.txt"), finished,
	}
	for i := range 3 { // calls that overlap follow each change
		for n := range 2 {
			beside := fmt.Sprintf("echo beside; sleep 0.00%d; echo '%s %d %[1]d' | dd of=%[4]s oflag=append conv=notrunc status=none", n, word, i, k.tally)
			script[i].Calls = append(script[i].Calls, modeltest.Call{Shell: []string{"sh", "-c", beside}})
		}
	}
	for i, name := range []string{"open.txt", "command.txt", "closed.txt"} {
		script[i+1].Reasoning = name + " " + word // the reply that follows a result says what that result confirms
	}
	if k.random.IntN(2) == 0 { // the turn finds a process of the one before, with a child that has left its session
		k.mu.Lock()
		k.script = []answer{starting("(setsid sleep 100 &); sleep 100", "tty", round%2 == 0), finished}
		k.mu.Unlock()
		k.Complete(api.Arguments{Thread: k.thread, Prompt: "Serve."})
	}
	// The moment is a short while after one of the turn's requests or edits, so that each part of it is hit.
	reached, point, delay := make(chan struct{}), k.random.IntN(7), time.Duration(k.random.Float64()*k.random.Float64()*8e6)
	reach := sync.OnceFunc(func() { close(reached) })
	k.Hook(lsptest.Hooks{BeforeEdit: func([]lsptest.Change) bool { reach(); return true }})
	asked := len(k.Model.Requests())
	k.mu.Lock()
	k.script = script
	k.mu.Unlock()
	k.typeWord()
	k.Begin(api.Arguments{Thread: k.thread})
	if point <= len(script) && point > 0 {
		k.AwaitRequest(asked + point)
	} else if point > 0 {
		<-reached
	}
	if !k.Profile.CountsReports { // such an editor would misplace the edit, and only a live server can mend that
		k.typeWord()
	}
	time.Sleep(delay)
	_ = k.Process.Signal(syscall.SIGSTOP) // so that it starts nothing between the look and the kill
	children := descendantsOf(k.Process.Pid)
	k.Kill()
	awaitGone(k.t, children)
	k.Model.Settle()
	k.Hook(lsptest.Hooks{})
	k.mu.Lock()
	k.script = nil
	k.mu.Unlock()
	k.Launch()
}

func (k *killTrial) typeWord() {
	word := fmt.Sprint("t", len(k.typed), ";")
	k.typed = append(k.typed, word)
	k.Type("open.txt", "user\n", "user\n"+word+"\n")
}

func (k *killTrial) recoverAndCheck() {
	k.Complete(api.Arguments{Thread: k.thread, Prompt: "Go on."})
	var reviewed api.Reviewed
	k.Must(api.Accept, nil, &reviewed)
	if slices.ContainsFunc(reviewed.Files, func(f api.File) bool { return f.State != "landed" }) {
		k.t.Errorf("after accept: %v", reviewed.Files)
	}
	if k.random.IntN(2) == 0 {
		k.Save()
		k.Close("closed.txt")
	}
	for _, word := range k.typed {
		wantEqual(k.t, "copies of the user's "+word, strings.Count(k.Text("open.txt"), word), 1)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, change := range k.told {
		name, word, _ := strings.Cut(change, " ")
		if wantText(k.t, k.Text(name), word); name == "command.txt" {
			wantText(k.t, k.Text("data.bin"), word) // which lands on the disk, not in the editor
		}
	}
	for _, name := range []string{"open.txt", "closed.txt", "command.txt", "data.bin", k.tally} {
		if lines := slices.Sorted(strings.Lines(k.Text(name))); len(lines) != len(slices.Compact(lines)) {
			k.t.Errorf("a line is doubled in %s: %q", name, k.Text(name))
		}
	}
	if entries, _ := os.ReadDir(k.Root); len(entries) != 5 {
		k.t.Errorf("the workspace holds %v", entries)
	}
}

func TestEditsThatDieUnsavedWithTheEditorAreProposedAgain(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"hang-up", "kill"} {
		for _, later := range []string{"nothing", "a question", "another edit", "the same line", "a save between"} {
			t.Run(end+"/"+later, func(t *testing.T) {
				t.Parallel()
				s := startProcess(t, lsptest.Options{Editor: "helix", Files: map[string]string{"a.txt": "a\n1\n2\nb\n"}})
				s.Open("a.txt")
				thread, want := s.Complete(prompting("Edit."), patching("a.txt", "a", "A"), finished).Thread, "A\n1\n2\nb\n"
				saved := "a\n1\n2\nb\n"
				switch later {
				case "a question":
					s.Complete(prompting("Why?"), finished)
				case "the same line":
					s.Complete(prompting("More."), patching("a.txt", "A", "AA"), finished)
					want = "AA\n1\n2\nb\n"
				case "another edit", "a save between":
					if later == "a save between" {
						s.Save()
						saved = want
					}
					s.Complete(prompting("More."), patching("a.txt", "b", "B"), finished)
					want = "A\n1\n2\nB\n"
				}
				map[string]func(){"hang-up": s.HangUp, "kill": s.Kill}[end]()
				s.ForgetBuffers()
				s.Launch()
				s.AwaitShown("has proposals")
				s.Must(api.History, api.Arguments{Thread: thread}, nil)
				wantEqual(t, "a.txt before accept", s.Text("a.txt"), saved)
				s.Must(api.Accept, nil, nil)
				wantEqual(t, "a.txt", s.Text("a.txt"), want)
			})
		}
	}
}

func TestWhatIsProposedAgainAfterAKillHasNoTypingAndSparesALaterProposal(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"typing before the landing": "A\n1\nmine\n2\nB\n",
		"a revert":                  "AA\n1\n2\nb\n",
		"a revert and a loss":       "AA\n1\n2\nB\n",
		"the reverted change again": "A\n1\n2\nB\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startProcess(t, lsptest.Options{Editor: "helix", Config: `edit_mode = "review"`, Files: map[string]string{"a.txt": "a\n1\n2\nb\n"}})
			s.Open("a.txt")
			firstLine := api.Arguments{URI: s.URI("a.txt"), Range: s.Range("a.txt", "a")}
			thread := s.Complete(prompting("Edit."), patching("a.txt", "a", "A"), finished).Thread
			if name != "a revert" {
				s.Complete(prompting("More."), patching("a.txt", "b", "B"), finished)
			}
			if name == "typing before the landing" {
				s.Type("a.txt", "1", "1\nmine")
				s.Save()
				s.Must(api.Accept, api.Arguments{URI: s.URI("a.txt"), Range: s.Range("a.txt", "b")}, nil)
			} else {
				s.Must(api.Accept, nil, nil)
				s.Must(api.Undo, firstLine, nil)
				s.Complete(prompting("Again."), patching("a.txt", "a", strings.Fields(want)[0]), finished)
			}
			s.Kill()
			s.ForgetBuffers()
			s.Launch()
			s.Must(api.Accept, api.Arguments{Thread: thread}, nil)
			wantEqual(t, "a.txt", s.Text("a.txt"), want)
		})
	}
}

func TestWhatWasRevertedInATurnIsNotProposedAgainAfterAKill(t *testing.T) {
	t.Parallel()
	s := startProcess(t, lsptest.Options{Editor: "helix", Config: `edit_mode = "review"`, Files: map[string]string{"a.txt": "a\n1\n2\nb\n3\n4\nc\n"}})
	s.Open("a.txt")
	thread := s.Complete(prompting("Edit."), patching("a.txt", "a", "A"), patching("a.txt", "b", "B"), finished).Thread
	s.Must(api.Accept, nil, nil)
	asked, late := len(s.Model.Requests()), patching("a.txt", "c", "C")
	late.Hold = true
	s.Begin(prompting("More."), late, answer{Hold: true})
	s.AwaitRequest(asked + 1)
	s.Must(api.Undo, api.Arguments{URI: s.URI("a.txt"), Range: s.Range("a.txt", "A")}, nil)
	s.Model.Release()
	s.AwaitRequest(asked + 2)
	s.Kill()
	s.ForgetBuffers()
	s.Launch()
	s.Must(api.Accept, api.Arguments{Thread: thread}, nil)
	wantEqual(t, "a.txt", s.Text("a.txt"), "a\n1\n2\nB\n3\n4\nC\n")
}

func TestOnlyUnsavedEditsCountAsProposalsAfterACrash(t *testing.T) {
	t.Parallel()
	s := startProcess(t, lsptest.Options{Files: map[string]string{"saved.txt": "a\n", "unsaved.txt": "a\n"}})
	s.Complete(api.Arguments{Thread: "new", Prompt: "saved"}, patching("saved.txt", "a", "b"), finished)
	s.Complete(api.Arguments{Thread: "new", Prompt: "unsaved"}, patching("unsaved.txt", "a", "b"), finished)
	for range 12 { // more than stay in memory
		s.Complete(api.Arguments{Thread: "new"}, finished)
	}
	s.Save("saved.txt")
	s.Kill()
	s.ForgetBuffers()
	s.Launch()
	for _, thread := range s.Threads() {
		if wantEqual(t, "the thread "+thread.Title+" has proposals", thread.Proposals > 0, thread.Title == "unsaved"); thread.Proposals > 0 {
			s.Must(api.Accept, api.Arguments{Thread: thread.Thread}, nil)
		}
	}
	wantEqual(t, "unsaved.txt", s.Text("unsaved.txt"), "b\n")
}

func TestTwoServersShareAWorkspaceButNoThread(t *testing.T) {
	t.Parallel()
	one := startProcess(t, lsptest.Options{Config: "draft_view = 'mirror'", Flags: api.Flags{Events: true, Save: true}, Files: map[string]string{"a.txt": "a\n1\n2\nb\n"}})
	thread := one.Begin(prompting("One."), running("sed -i s/a/A/ a.txt"), held(running("cat a.txt")), held(finished))
	one.AwaitRequest(2)
	options := one.Options
	options.Root, options.Provider = one.Root, ""
	two := startProcess(t, options)
	wantEqual(t, "status", two.Threads()[0].Status, "running")
	for _, name := range []string{api.Ask, api.Accept, api.Undo, api.Cancel} {
		wantText(t, two.Command(name, api.Arguments{Thread: thread, Prompt: "Mine."}, nil), "another agentls process")
	}
	two.Complete(prompting("Two."), running("sed -i s/b/B/ a.txt; cat a.txt"), finished)
	wantText(t, two.LastRequest().AddedText(), "a\n1\n2\nB\n")
	one.Model.Release()
	wantText(t, one.AwaitRequest(3).AddedText(), "A\n1\n2\n")
	one.Kill()
	two.Complete(api.Arguments{Thread: thread}, finished)
	wantEqual(t, "a.txt", testenv.Read(t, two.Path("a.txt")), "A\n1\n2\nB\n")
}

func TestAnEditBesideTypingIsNotProposedAgainAfterAKill(t *testing.T) {
	t.Parallel()
	s := startProcess(t, lsptest.Options{Editor: "helix", Files: map[string]string{"a.txt": "a\n1\n2\nb\n"}})
	s.Open("a.txt")
	s.Hook(lsptest.Hooks{BeforeEdit: func([]lsptest.Change) bool { _ = s.Process.Kill(); return true }})
	thread := s.Begin(prompting("Edit."), patching("a.txt", "a", "a\n+new"), held(finished))
	s.AwaitRequest(2)
	s.Type("a.txt", "a", "a typed")
	s.Sync()
	s.Model.Release()
	testenv.Eventually(t, "the edit is made", func() bool { return s.Text("a.txt") == "a typed\nnew\n1\n2\nb\n" })
	s.HangUp()
	s.Hook(lsptest.Hooks{})
	s.Launch()
	if result := s.Complete(api.Arguments{Thread: thread}, finished); len(result.Files) > 0 {
		t.Errorf("got %v", result.Files)
	}
}

func TestFormattedEditsAreNotProposedAgainAfterAKill(t *testing.T) {
	t.Parallel()
	s := startProcess(t, lsptest.Options{Flags: api.Flags{Save: true}, Files: map[string]string{"a.txt": "top\nend\n"}})
	thread := s.Complete(prompting("One."), patching("a.txt", "top", "top\n+b=2"), finished).Thread
	s.Complete(prompting("Two."), patching("a.txt", "top", "top\n+a=1"), finished)
	s.Type("a.txt", "a=1\nb=2", "a = 1\nb = 2")
	s.Save()
	s.Kill()
	s.Launch()
	s.Must(api.Accept, api.Arguments{Thread: thread}, nil)
	wantEqual(t, "a.txt", s.Text("a.txt"), "top\na = 1\nb = 2\nend\n")
}

func TestALostLineIsProposedAgainBesideAnEditWithTheSameName(t *testing.T) {
	t.Parallel()
	s := startProcess(t, lsptest.Options{Editor: "helix", Files: map[string]string{"a.txt": "x = open()\nend\n"}})
	s.Open("a.txt")
	thread := s.Complete(prompting("Edit."), patching("a.txt", "x = open()", "x = open()\n+x.close()"), finished).Thread
	s.Kill()
	s.ForgetBuffers()
	testenv.Write(t, s.Path("a.txt"), "x = load(x.path)\nend\n")
	s.Launch()
	s.Must(api.Accept, api.Arguments{Thread: thread}, nil)
	wantEqual(t, "a.txt", s.Text("a.txt"), "x = load(x.path)\nx.close()\nend\n")
}
