package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"agentls/agent/config"
	"agentls/agent/events"
	"agentls/workspace"
	"agentls/workspace/disk"
	"agentls/workspace/sandbox"
)

// manifests matches the files that say what an environment should hold.
var manifests = []string{"package.json", "*.lock", "*-lock.*", "pyproject.toml", "requirements*.txt", "Pipfile", "environment.y*ml"}

// toldAside is what the user was last told is aside.
type toldAside struct {
	mu       sync.Mutex
	recalled bool // from the log
	paths    []string
}

// Aside returns the ignored output, caches apart, that the user was last told has changed only in the draft.
func (t *Thread) Aside() []string {
	told := &t.aside
	told.mu.Lock()
	defer told.mu.Unlock()
	if !told.recalled {
		told.recalled = true
		for _, event := range t.Events() {
			if event.Type == events.Aside {
				told.paths = event.Aside
			}
		}
	}
	return told.paths
}

// announceAside tells the user what is aside, if that has changed or there is more to say.
func (t *Thread) announceAside(paths []string, more string) {
	same := slices.Equal(paths, t.Aside())
	t.aside.mu.Lock()
	t.aside.paths = paths
	t.aside.mu.Unlock()
	if same && more == "" {
		return
	}
	event := events.Event{Type: events.Aside, Aside: paths}
	if len(paths) > 0 {
		event.Message = t.list(paths) + " changed only in the draft." + more
	}
	t.feed.Emit(event)
}

// tellLeftovers tells the user what the turn's commands have left in the view. files are the turn's.
func (t *Thread) tellLeftovers(session *sandbox.Session, files []workspace.FileState) {
	left, known := session.Leftovers(t.agent.ctx)
	if !known {
		return
	}
	var paths, uninstalled []string
	for _, aside := range left.Aside {
		if !aside.Cache {
			paths = append(paths, aside.Path)
		}
		for _, file := range files {
			if aside.Environment && file.State == workspace.Landed && disk.Within(filepath.Dir(aside.Path), file.Path) && isManifest(file.Path) {
				uninstalled = append(uninstalled, file.Path)
			}
		}
	}
	more := ""
	if len(uninstalled) > 0 {
		more = " The change to " + t.list(uninstalled) + " has landed, but its install has not."
	}
	t.announceAside(disk.Outermost(paths), more)
	if len(left.Staged) > 0 {
		t.feed.Notice("The agent has staged " + t.list(left.Staged) + " only in the draft. A commit that you approve takes that.")
	}
	if left.Stashed {
		t.feed.Notice("The agent has left an entry in git's stash, which only the draft has. Ask it to pop that, or undo the turn.")
	}
}

func isManifest(path string) bool {
	return slices.ContainsFunc(manifests, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, filepath.Base(path))
		return matches
	})
}

func (t *Thread) roots() []string { return t.log.Meta().Roots }

// restoreIgnored follows an undo or a discard, after which commands get the user's own ignored files back.
func (t *Thread) restoreIgnored() error { return t.agent.sandbox.TakeBack(t.roots(), t.viewOwner()) }

// useSession lends use the session of the running turn or processes, or else one of its own.
func (t *Thread) useSession(use func(*sandbox.Session) error) error {
	settings, problems := t.agent.settings.LoadIn(t.roots(), t.roots()[0])
	if err := config.Fatal(problems); err != nil {
		return err
	}
	l := &t.lease
	l.mu.Lock()
	l.users++
	if l.session == nil {
		l.session = t.agent.sandbox.Begin(Policy(settings, t.agent.dirs, t.roots()), t.viewOwner(), sessionDraft{t.draft, t})
	}
	session := l.session
	l.mu.Unlock()
	defer t.closeSession()
	return use(session)
}

// acceptAside writes what is aside at a place to the disk, and reports whether the place names any.
func (a *Agent) acceptAside(ctx context.Context, target Target) (o Outcome, names bool, err error) {
	path := target.Place.Path
	t, _ := a.Look(target.Thread)
	if t == nil || path == "" || target.Place.Lines != nil || target.Place.Hunk != "" {
		return o, false, nil
	}
	holds := func() bool { return disk.WithinAny(a.sandbox.AsideOf(t.roots(), t.viewOwner()), path) }
	if !holds() && !disk.WithinAny(t.Aside(), path) {
		return o, false, nil
	}
	if t, err = a.Thread(t.id); err != nil {
		return o, true, err
	}
	written := 0
	if holds() {
		err = t.useSession(func(session *sandbox.Session) (err error) {
			written, err = session.WriteAside(ctx, path)
			return err
		})
	}
	if written == 0 && err == nil && !holds() {
		err = fmt.Errorf("%s is no longer aside for this thread: it was reset or replaced, or another thread has worked on it since", t.list([]string{path}))
	}
	if written > 0 {
		t.standing().NoteChanges([]string{path})
		t.feed.Notice(fmt.Sprintf("Wrote %d change(s) in %s to the project.", written, t.list([]string{path})))
	}
	still := a.sandbox.AsideOf(t.roots(), t.viewOwner())
	t.announceAside(slices.DeleteFunc(slices.Clone(t.Aside()), func(told string) bool { return !slices.Contains(still, told) }), "")
	a.queue.Flush()
	return Outcome{Thread: t.id, Files: t.Changes().Files()}, true, err
}

// Reset drops all that is aside in the workspace's views, and what git has staged there.
func (a *Agent) Reset(_ context.Context, target Target) (Outcome, error) {
	t, err := a.Thread(target.Thread)
	if err != nil {
		return Outcome{}, err
	}
	if t == nil {
		return Outcome{}, a.sandbox.Reset(a.currentRoots())
	}
	if err := a.sandbox.Reset(t.roots()); err != nil {
		return Outcome{}, err
	}
	for _, other := range a.Open() {
		if slices.Equal(other.roots(), t.roots()) {
			other.announceAside(nil, "")
		}
	}
	t.feed.Notice("Dropped the ignored output that only the draft had.")
	a.queue.Flush()
	return Outcome{Thread: t.id, Files: t.Changes().Files()}, nil
}
