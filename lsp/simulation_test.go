package lsp_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.lsp.dev/uri"

	"agentls/agent"
	"agentls/agent/events"
	"agentls/agent/model"
	"agentls/agent/model/modeltest"
	"agentls/lsp/api"
	"agentls/lsp/lsptest"
	"agentls/workspace"
	"agentls/workspace/testenv"
)

// Each word in a simulated file tells who wrote it: u the user, a the agent, x a patch that must not apply.
// The agent changes only lines that hold just a b word or one of its own, so it never means to remove the
// user's words, and no one removes a k word.
const simulatedText = "k0\nb0\nk1\nb1\nb2\nk2\nb3\nk3\n"

var (
	simulatedFiles = []string{"plain.txt", "crlf.txt", "latin.txt", "loose.txt"}
	allFiles       = append(slices.Clone(simulatedFiles), "moved.txt")
	words          = regexp.MustCompile(`[uaxk]\d+`)
)

type simulation struct {
	*lsptest.Session
	t        testing.TB
	replying sync.RWMutex
	hands    sync.Mutex // the user does one thing at a time, also beside two turns

	mu        sync.Mutex
	count     int
	typed     map[string]bool // the user's words that must still be there
	threads   [2]string
	tasks     map[string]*task   // by prompt
	sent      map[string]int     // by thread: how many items its last request had, unless the prefix may break
	races     map[string][]*task // by thread: the attempts of its last race
	contested map[string]bool    // the files that a process may write at any moment
	atEdit    []move
	dying     chan struct{} // closed once the server is killed
	killedIn  string        // that thread
	settling  bool          // an attempt has ended, so its landing may be under way
	unsteady  bool          // the user has done what may take the agent's work away
}

type task struct {
	moves     []move
	trying    string   // the word that the last call writes
	written   []string // the words that must reach the user
	reasoned  string
	attempts  []*task
	isAttempt bool
	wasPicked bool // so the user may have done anything to its words since
}

func simulate(t testing.TB, h history) {
	s := &simulation{t: t, typed: map[string]bool{}, contested: map[string]bool{}, tasks: map[string]*task{}, sent: map[string]int{}, races: map[string][]*task{}}
	root := testenv.Dir(t, map[string]string{
		"plain.txt": simulatedText, "loose.txt": "b0\nb1\nb2\n", "latin.txt": "caf\xe9\n" + simulatedText,
		"crlf.txt": "\ufefftop\r\n" + strings.ReplaceAll(simulatedText, "\n", "\r\n"),
	})
	var command []string
	if h.Killed {
		command = []string{testenv.Agentls(t)}
	}
	s.Session = lsptest.Start(t, lsptest.Options{
		Command: command,
		Editor:  h.Editor, Wire: h.Wire, Root: root, Unreported: h.Unreported, Flags: api.Flags{Save: h.Plugin},
		Config: fmt.Sprintf("draft_view = %q\nedit_mode = %q", h.View, map[bool]string{false: "apply", true: "review"}[h.Review]),
	}, modeltest.Step{Repeat: true, Script: s.reply})
	s.Model.AllowBreaks(1 << 20) // reply knows exactly when one is allowed
	if err := os.Chmod(s.Path("plain.txt"), 0o750); err != nil {
		t.Fatal(err)
	}
	for i, m := range h.Moves {
		s.Hook(lsptest.Hooks{BeforeEdit: s.beforeEdit})
		s.play(m)
		s.Sync()
		s.expect(fmt.Sprintf("after move %d (%s)", i+1, m.Kind), s.brokenPromise)
	}
	s.Save()
	s.expect("after saving", s.brokenPromise)
}

// expect allows a moment for the repair of an edit that an editor reported late.
func (s *simulation) expect(when string, fault func() string) {
	for deadline := time.Now().Add(5 * time.Second); fault() != "" && time.Now().Before(deadline); {
		s.Sync()
		time.Sleep(20 * time.Millisecond)
	}
	if found := fault(); found != "" || s.t.Failed() {
		s.t.Fatalf("%s: %s\nthe user has %q\nand was told %q", when, found, s.userText(), s.Seen().Messages)
	}
}

// userText returns each file as the user would find it: the buffer if it has unsaved changes, else the disk.
func (s *simulation) userText() map[string]string {
	files := map[string]string{}
	for _, name := range allFiles {
		if text, _, modified := s.Buffer(name); modified {
			files[name] = text
		} else if data, err := os.ReadFile(s.Path(name)); err == nil {
			files[name] = string(data)
		}
	}
	return files
}

func wordsIn(texts ...string) []string { return words.FindAllString(strings.Join(texts, "\n"), -1) }

func (s *simulation) userWords() []string {
	return wordsIn(slices.Collect(maps.Values(s.userText()))...)
}

func (s *simulation) brokenPromise() string {
	s.mu.Lock()
	typed := maps.Clone(s.typed)
	s.mu.Unlock()
	for name, text := range s.userText() {
		seen := map[string]bool{}
		for _, word := range wordsIn(text) {
			if seen[word] || word[0] == 'x' {
				return fmt.Sprintf("%s is in %s twice, or comes from a patch that failed", word, name)
			}
			seen[word] = true
			delete(typed, word)
		}
		if slices.Contains(simulatedFiles[:3], name) && (!seen["k0"] || !seen["k1"] || !seen["k2"] || !seen["k3"]) {
			return name + " has lost a line that no one changed"
		}
	}
	if len(typed) > 0 {
		return fmt.Sprint("the user's text is lost: ", slices.Sorted(maps.Keys(typed)))
	}
	crlf, _ := os.ReadFile(s.Path("crlf.txt"))
	latin, _ := os.ReadFile(s.Path("latin.txt"))
	plain, err := os.Stat(s.Path("plain.txt"))
	lineEnds := func(end string) int { return strings.Count(string(crlf), end) }
	if lineEnds("\r") != lineEnds("\n") || lineEnds("\r\n") != lineEnds("\n") || !strings.HasPrefix(string(crlf), "\ufefftop") ||
		!strings.HasPrefix(string(latin), "caf\xe9") || err != nil || plain.Mode() != 0o750 {
		return fmt.Sprintf("bytes have changed that no one changed: %q, %q, %v", crlf, latin, plain)
	}
	return ""
}

func (s *simulation) word(kind string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	return fmt.Sprint(kind, s.count)
}

func fileOf(m move) string { return simulatedFiles[m.File%len(simulatedFiles)] }

func (s *simulation) play(m move) {
	s.mu.Lock()
	thread := api.Arguments{Thread: s.threads[m.Other%2]}
	s.mu.Unlock()
	switch {
	case slices.Contains(userMoves, m.Kind):
		s.userMove(m)
	case slices.Contains(reviewMoves, m.Kind):
		s.reviewMove(m, thread)
	case m.Kind == "ask", m.Kind == "attempts":
		s.ask(m, m.Other%2, m.During)
	case m.Kind == "both":
		var turns sync.WaitGroup
		s.disturb()
		turns.Go(func() { s.ask(m, 0, m.During[:len(m.During)/2]) })
		turns.Go(func() { s.ask(m, 1, m.During[len(m.During)/2:]) })
		turns.Wait()
	case m.Kind == "restart":
		s.Stop()
		s.relaunch()
	case thread.Thread == "":
	case m.Kind == "pick":
		s.pick(m, thread)
	case m.Kind == "compact", m.Kind == "undo":
		s.mu.Lock()
		delete(s.sent, thread.Thread)
		s.mu.Unlock()
		thread.Wait = true
		s.Must("agentls."+m.Kind, thread, nil)
	default:
		s.review(m, thread)
	}
}

func (s *simulation) relaunch() {
	for _, name := range allFiles {
		// A new server cannot know of a buffer that it is never told of, nor tell a stale one from an unsaved one.
		if _, open, modified := s.Buffer(name); open {
			if !modified {
				s.Close(name)
			}
			s.Open(name)
		}
	}
	s.Launch()
}

func (s *simulation) review(m move, args api.Arguments) {
	var diffs []api.FileDiff
	s.Must(api.Diff, args, &diffs)
	if len(diffs) > 0 && (m.Line%3 > 0 || m.Kind == "revert") {
		file := diffs[m.File%len(diffs)]
		if args.URI = file.URI; len(file.Hunks) > 0 {
			args.Range = &file.Hunks[m.Line%len(file.Hunks)].Range
		}
	} else if m.Kind == "revert" {
		return
	}
	var landedBefore []api.FileDiff
	if m.Kind == "accept" {
		landedBefore = s.unreviewed()
		s.mu.Lock()
		s.atEdit = nil // accepting a conflict is a choice about the text that the user saw
		for _, file := range slices.Concat(diffs, landedBefore) {
			for _, hunk := range file.Hunks {
				for _, word := range wordsIn(hunk.Old) {
					// A process can write over a save that it has not read, as in any shell. That waits, and the hunk shows it.
					if hunk.State == workspace.Conflict && replaces(diffs, word) || strings.Contains(hunk.Reason, "command") && s.isContested(file.URI) {
						delete(s.typed, word)
					}
				}
			}
		}
		s.mu.Unlock()
	}
	s.Must(map[string]string{"accept": api.Accept, "discard": api.Discard, "revert": api.Undo}[m.Kind], args, nil)
	if m.Kind == "accept" {
		s.excuseLateWrite(slices.Concat(diffs, landedBefore))
	}
}

func (s *simulation) unreviewed() (landed []api.FileDiff) {
	s.Must(api.Diff, api.Arguments{Scope: api.Unreviewed}, &landed)
	return landed
}

// excuseLateWrite is for a process whose write over a save came between the user's look and their accept. The
// review must then hold what it replaced.
func (s *simulation) excuseLateWrite(seen []api.FileDiff) {
	landed, standing := s.unreviewed(), s.userWords()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range landed {
		for _, hunk := range file.Hunks {
			for _, word := range wordsIn(hunk.Old) {
				if s.isContested(file.URI) && hunk.State == workspace.Landed && !slices.Contains(standing, word) && !replaces(seen, word) {
					delete(s.typed, word)
				}
			}
		}
	}
}

func replaces(diffs []api.FileDiff, word string) bool {
	return slices.ContainsFunc(diffs, func(file api.FileDiff) bool {
		return slices.ContainsFunc(file.Hunks, func(h api.Hunk) bool { return slices.Contains(wordsIn(h.Old), word) })
	})
}

// isContested reports whether a process may have written a file, under this name or the one that it was moved from.
func (s *simulation) isContested(name uri.URI) bool {
	base := filepath.Base(name.FsPath())
	return s.contested[base] || base == "moved.txt" && s.contested["loose.txt"]
}

// open lets the server hear of a file before anyone can type in it, as it does at a person's pace.
func (s *simulation) open(name string) {
	if _, open, _ := s.Buffer(name); !open || s.Unreported(name) {
		s.Open(name)
		s.Sync()
		// A slower attempt's moves go on beside the winner's landing. If that writes the disk just after the editor has
		// read it, the user types in a buffer that is out of date.
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unsteady = s.unsteady || s.settling
	}
}

func (s *simulation) disturb() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsteady = true
}

func (s *simulation) userMove(m move) {
	s.hands.Lock()
	defer s.hands.Unlock()
	name, word, before := fileOf(m), s.word("u"), s.userWords()
	if _, err := os.Stat(s.Path(name)); err != nil {
		name = "moved.txt"
	}
	_, _, modified := s.Buffer(name)
	switch m.Kind {
	case "type", "append":
		s.open(name)
		text, _, _ := s.Buffer(name)
		lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		head := strings.Join(lines[:1+m.Line%len(lines)], "\n")
		s.Insert(name, len(head), map[string]string{"type": "\n", "append": " "}[m.Kind]+word)
	case "open":
		s.open(name)
	case "save":
		if modified {
			s.Save(name)
		}
	case "close":
		if s.Unreported(name) {
			s.Open(name)
		}
		s.disturb()
		s.Close(name)
	case "outside":
		s.Sync()
		if file, err := os.OpenFile(s.Path(name), os.O_WRONLY|os.O_APPEND, 0); err == nil && !modified && !s.busy() {
			_, _ = file.WriteString(word + map[bool]string{true: "\r\n", false: "\n"}[name == "crlf.txt"])
			_ = file.Close()
		}
	case "rules":
		testenv.Write(s.t, s.Path("AGENTS.md"), "Rule "+s.word("r"))
	}
	// The user may drop their own words: by closing without saving, or by typing in a buffer that is out of date.
	after := s.userWords()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, dropped := range before {
		if !slices.Contains(after, dropped) {
			delete(s.typed, dropped)
			s.unsteady = true
		}
	}
	if slices.Contains(after, word) {
		s.typed[word] = true
	}
}

// busy reports whether two turns are running. One may then land while the other's model writes a file, and
// no editor can keep a write from outside that meets an unsaved buffer.
func (s *simulation) busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.tasks) > 1
}

func (s *simulation) beforeEdit(changes []lsptest.Change) bool {
	if len(changes[len(changes)-1].Edits) == 0 {
		return true // no one opens a file and types in it between two messages, which is when it is moved or deleted
	}
	s.mu.Lock()
	moves := s.atEdit
	s.atEdit = nil
	s.mu.Unlock()
	for _, m := range moves {
		if m.Kind == "drop" {
			return false
		}
		kinds := []string{"type", "append"}[m.Other%2:][:1]
		if m.Kind == "reload" {
			kinds = []string{"close", "open"}
		}
		for _, m.Kind = range kinds {
			s.userMove(m)
		}
	}
	return true
}

func (s *simulation) ask(m move, thread int, moves []move) {
	job, prompt := &task{moves: moves}, "task "+s.word("t")+"."
	s.mu.Lock()
	s.tasks[prompt], s.unsteady = job, s.unsteady && m.Kind == "both"
	args := api.Arguments{Thread: s.threads[thread], Prompt: prompt}
	if m.Kind == "attempts" {
		s.race(m, job, &args)
	}
	s.mu.Unlock()
	if args.Thread == "" {
		args.Thread = agent.NewThread
	}
	if line := fmt.Sprint("b", m.Line%4); slices.ContainsFunc(moves, func(m move) bool { return m.Kind == "selection" }) && m.Kind == "ask" {
		s.Open(fileOf(m))
		if text, _, _ := s.Buffer(fileOf(m)); strings.Contains(text, line+"\n") {
			args.URI, args.Range = s.URI(fileOf(m)), s.Range(fileOf(m), line)
		}
	}
	var result api.Result
	args.Wait = true
	err := s.Command(api.Ask, args, &result)
	s.replying.Lock() // a stopped attempt's moves may still be under way
	s.mu.Lock()
	delete(s.tasks, prompt)
	written, unsteady := job.written, s.unsteady
	s.settling = false
	s.mu.Unlock()
	s.replying.Unlock()
	if s.revive() {
		result = s.resultAfterKill(prompt)
	} else if err != nil {
		s.t.Fatalf("ask: %v", err)
	}
	s.mu.Lock()
	s.threads[thread] = result.Thread
	s.mu.Unlock()
	if result.Status == events.Failed && !strings.Contains(result.Error, "scripted failure") {
		s.t.Errorf("the turn failed: %s", result.Error)
	}
	if job.attempts != nil {
		written = s.afterRace(job, result)
	}
	if !unsteady {
		s.wantLandedOrProposed("after "+prompt, result.Thread, written)
	}
}

func (s *simulation) wantLandedOrProposed(when, thread string, written []string) {
	s.expect(when, func() string {
		var diffs []api.FileDiff
		s.Must(api.Diff, api.Arguments{Thread: thread}, &diffs)
		found := s.userWords()
		for _, file := range diffs {
			found = append(found, wordsIn(file.After)...)
		}
		if i := slices.IndexFunc(written, func(word string) bool { return !slices.Contains(found, word) }); i >= 0 {
			return fmt.Sprintf("the agent's %s has neither landed nor is it proposed: %+v", written[i], diffs)
		}
		return ""
	})
}

// reply is the model. It lets the user make their moves until it is its own turn.
func (s *simulation) reply(request *modeltest.Request) modeltest.Step {
	if request.Compaction || request.CacheKey == "" { // the latter asks for a summary
		return modeltest.Step{Text: "compacted"}
	}
	if step, isDelegate := doChore(request); isDelegate {
		return step
	}
	s.replying.RLock()
	defer s.replying.RUnlock()
	job := s.hear(request)
	for job != nil {
		s.mu.Lock()
		if len(job.moves) == 0 {
			s.settling = s.settling || job.isAttempt
			s.mu.Unlock()
			break
		}
		m := job.moves[0]
		job.moves = job.moves[1:]
		s.mu.Unlock()
		if step, replies := s.turnMove(job, m, request); replies {
			return step
		}
	}
	return modeltest.Step{Text: "Done."}
}

// hear checks a request, and returns the task that it belongs to.
func (s *simulation) hear(request *modeltest.Request) (job *task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := request.Text()
	for prompt, candidate := range s.tasks {
		if strings.Contains(text, prompt) {
			job = attemptOf(candidate, prompt, request)
		}
	}
	// Attempts share a key, and a stopped one's request may be heard after its race.
	if !attemptNumber.MatchString(text[max(0, strings.LastIndex(text, "task t")):]) {
		if before, holds := s.sent[request.CacheKey]; holds && len(request.Input)-len(request.Added) != before {
			s.t.Errorf("request %d does not start with the one before", request.Index)
		}
		s.sent[request.CacheKey] = len(request.Input)
	}
	if job == nil {
		return nil
	}
	if job.reasoned != "" && !slices.ContainsFunc(request.Added, func(item model.Item) bool { return strings.Contains(string(item), job.reasoned) }) {
		s.t.Errorf("request %d lacks the reasoning of the last reply", request.Index)
	}
	if outputs := strings.Join(request.Outputs(), ""); job.trying != "" && !strings.Contains(outputs, "Error") && !strings.Contains(outputs, "Conflict") &&
		!strings.Contains(outputs, "were dropped") && strings.Contains(strings.ToLower(outputs), "changed") {
		job.written = append(job.written, job.trying)
	}
	job.trying, job.reasoned = "", ""
	return job
}

func (s *simulation) turnMove(job *task, m move, request *modeltest.Request) (step modeltest.Step, replies bool) {
	thread := api.Arguments{Thread: request.CacheKey}
	if s.isDying() && !slices.Contains(modelMoves, m.Kind) {
		return step, false
	}
	switch m.Kind {
	case "kill":
		s.killSoon(m, thread.Thread)
	case "race", "drop", "reload":
		s.mu.Lock()
		s.atEdit = append(s.atEdit, m)
		s.mu.Unlock()
	case "keeptyping":
		s.Hook(lsptest.Hooks{BeforeEdit: s.beforeEdit, KeepsTyping: true})
	case "steer":
		thread.Prompt = "Go on."
		_ = s.Command(api.Ask, thread, nil)
	case "cancel":
		_ = s.Command(api.Cancel, thread, nil)
		return step, true
	case "fail":
		return modeltest.Step{Status: 400, Body: `{"error":{"message":"scripted failure"}}`}, true
	default:
		if slices.Contains(modelMoves, m.Kind) {
			return s.modelMove(job, m), true
		}
		s.userMove(m)
	}
	return step, false
}

func (s *simulation) modelMove(job *task, m move) modeltest.Step {
	name, word, base, anchor := fileOf(m), s.word("a"), fmt.Sprint("b", m.Line%4), fmt.Sprint("k", m.Line%4)
	step := modeltest.Step{Reasoning: "Thinking", Encrypted: "sealed-" + word}
	patch := func(lines ...string) {
		step.Patch = "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch"
	}
	update, writes := "*** Update File: "+name, word
	from, to := allFiles[3+m.Other%2], allFiles[4-m.Other%2]
	switch m.Kind {
	case "insert":
		patch(update, " "+anchor, "+"+word)
	case "change":
		patch(update, "-"+base, "+"+word)
	case "remove":
		patch(update, "-"+base)
		writes = ""
	case "broken":
		patch(update, " "+anchor, "+"+s.word("x"), "*** Update File: latin.txt", "-no such line")
	case "sed":
		step.Shell = []string{"env", "LC_ALL=C", "sed", "-i", `s/^\(` + anchor + `\)\(\r\?\)$/\1\2\n` + word + `\2/`, name}
	case "overlap", "cut":
		// The commands overlap, one of them writing unseen. The patch must wait for that, or their changes would meet.
		early := s.word("a")
		insert := `s/^\(k0[^\r]*\)\(\r\?\)$/\1\2\n` + early + `\2/`
		step.Calls = []modeltest.Call{
			{Shell: []string{"cat", name}},
			{Shell: []string{"sh", "-c", `LC_ALL=C $0 -i "$1" "$2"`, "sed", insert, name}},
			{Shell: []string{"sh", "-c", "sleep 0.01; wc " + name}},
			{Patch: "*** Begin Patch\n" + update + "\n " + anchor + "\n+" + word + "\n*** End Patch"},
		}
		if m.Kind == "cut" { // any of the calls may have started by then, and none may run twice
			step.Cut, step.Reasoning, step.Encrypted, writes = 2+m.Other%8, "", "", ""
		} else if m.Other%2 == 0 && name != "loose.txt" {
			writes = early
		}
	case "watch": // from now on the view lasts, and follows each move by itself
		step.Calls, writes = starting("while sleep 1; do :; done").Calls, ""
	case "slow": // it writes after its call: beside a later one, during the landing or between turns
		insert := `s/^\(` + anchor + `\)\(\r\?\)$/\1\2\n` + word + `\2/`
		s.mu.Lock()
		s.contested[name] = true
		s.mu.Unlock()
		script := "sleep 0.%[1]d; LC_ALL=C sed -i '%[2]s' %[3]s"
		if m.Line%8 < 4 { // from the text as it was before the pause
			script = `export LC_ALL=C; sed '%[2]s' %[3]s > $TMPDIR/%[4]s && sleep 0.%[1]d && sed -i -e "1r $TMPDIR/%[4]s" -e d %[3]s`
		}
		step.Calls, writes = starting(fmt.Sprintf(script, 250+5*m.Other, insert, name, word)).Calls, ""
	case "delegate":
		name, step.Calls = choreFile(m.File), s.delegating(m, word)
	case "selection":
		step.Calls = []modeltest.Call{{Name: "replace_selection", Arguments: map[string]string{"text": word}}}
		writes = ""
	case "create":
		patch("*** Add File: "+from, "+"+word)
	case "move":
		patch("*** Update File: "+from, "*** Move to: "+to)
		writes = ""
	case "delete":
		step.Shell = []string{"sh", "-c", "grep -q '[ua][0-9]' " + from + " || rm " + from}
		writes = ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Two writers of one file can lose a word, as in any shell, and a process's change can pass for a command's.
	if s.contested[name] || len(s.contested) > 0 && name == "loose.txt" {
		writes = ""
	}
	job.trying, job.reasoned = writes, step.Encrypted
	return step
}
