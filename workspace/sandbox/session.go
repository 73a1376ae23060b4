package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"agentls/workspace/contents"
	"agentls/workspace/disk"
	"agentls/workspace/policy"
	"agentls/workspace/sandbox/cache"
	"agentls/workspace/sandbox/confine"
	"agentls/workspace/sandbox/view"
	"agentls/workspace/text"
)

// Session runs the commands of one turn, any number at once. It goes on to the next turn if some last.
type Session struct {
	sandbox *Sandbox
	policy  policy.Policy
	owner   string
	parent  string // the owner that this one was forked from
	draft   Draft
	ctx     context.Context
	cancel  context.CancelFunc
	warmed  sync.Once
	closed  sync.Once

	ready    chan struct{} // closed once prepare has set the fields below
	err      error
	status   Status
	held     *heldView
	landlock int
	// With privateTemp, /tmp is the commands' own. Otherwise shortTemp may be a folder for them in the host's.
	privateTemp bool
	shortTemp   string
	// likeDisk says that the view had no copy yet, and holds nothing but the disk and the draft.
	likeDisk bool

	filled       chan struct{} // closed once the first fill has ended
	copied       atomic.Int64  // files
	earlyReaders atomic.Int64  // commands that read the disk meanwhile
	used         atomic.Bool   // a command has run that could write
	outdated     atomic.Bool   // a command has run on the real disk since the last fill
	resting      atomic.Bool   // the turn has landed, and processes go on

	viewLock      chan struct{}         // held for each use of the view, and taken before mu
	pending       Result                // what has been collected and not yet reported
	written       []view.Aside          // in a fork
	ranOutOfSpace bool                  // says the output of the command that is being collected
	lastHidden    []string              // from the last fill
	cuts          map[string]*text.Cuts // what fills have taken out of files while commands ran

	mu        sync.Mutex
	secrets   *policy.Secrets
	env       policy.Environment // that points tools at our folders
	stores    *cache.Stores
	helpers   map[bool]*confine.Helper // by whether they are in namespaces
	shownTemp map[string]disk.Meta     // the entries of the host's /tmp that the private one has
	processes []*Process
	following bool // the view, for lasting processes
	commands  sync.WaitGroup
}

var errClosed = errors.New("the sandbox has been closed")

// Warm starts to prepare the view, and returns at once.
func (s *Session) Warm() {
	s.warmed.Do(func() {
		go func() {
			defer close(s.filled)
			s.viewLock <- struct{}{}
			defer s.unlockView()
			s.err = s.prepare()
			close(s.ready)
			if s.err == nil {
				defer func() { _ = recover() }()
				if s.fill(s.ctx, Command{}) == nil && s.parent != "" { // else a command tries again, and gets the error or the panic
					s.inherit()
				}
			}
		}()
	})
}

func (s *Session) wait(ctx context.Context) error {
	s.Warm()
	select {
	case <-s.ready:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Status waits until the view is chosen. If there is none, Run returns the reason as an error.
func (s *Session) Status(ctx context.Context) Status {
	if err := s.wait(ctx); err != nil {
		return Status{View: "mirror", Reason: err.Error()}
	}
	return s.status
}

func (s *Session) mounted() bool { return s.status.View == "overlay" }

func (s *Session) prepare() (err error) {
	p := s.policy
	if s.ctx.Err() != nil {
		return errClosed
	}
	if s.held, err = s.sandbox.acquire(p.Roots, s.owner, s.isParents, s.ctx.Done()); err != nil {
		return fmt.Errorf("the sandbox has no folder to work in: %w", err)
	}
	if s.draft == nil {
		s.draft = noDraft{contents.New(s.held.slot.Scratch())}
	}
	found := make(chan *policy.Secrets, 1)
	go func() { found <- policy.FindSecrets(s.ctx, p) }()
	s.landlock = min(confine.LandlockVersion(), s.sandbox.maxLandlock)
	s.status = s.probe()
	s.privateTemp = s.ownsTemp()
	s.secrets, s.stores = <-found, s.held.slot.Stores()

	layout := view.Layout{
		Roots: p.Roots, Direct: p.Undrafted(), Mounted: s.mounted(), Walked: s.sandbox.walkOnly,
		RealGit: p.Mode == policy.FullAccess && s.parent == "", SharedOutput: p.Mode == policy.FullAccess || len(p.WritableRoots) > 0,
	}
	if old := s.held.view; old == nil || !old.Has(layout) {
		if old != nil {
			old.Close()
		}
		s.held.view = view.Open(s.held.slot.Dir, s.held.slot.All(), layout)
	}
	s.held.view.Resume(s.owner)
	s.likeDisk = !s.held.view.Filled() && !s.held.view.KeepsAnything()
	return nil
}

// probe finds the best way to reach the view that this machine allows.
func (s *Session) probe() Status {
	status := Status{View: "mirror", Confined: true}
	if s.policy.View != "mirror" {
		full, scratch := s.policy.Mode == policy.FullAccess, s.held.slot.Scratch()
		trial := confine.Launch{Confined: !full, Network: full, Landlock: s.landlock, Rules: []confine.Rule{{Path: scratch, Source: scratch}}}
		h, err := s.helper(true)
		if err == nil {
			_, _, err = h.Run(s.ctx, trial, io.Discard)
		}
		if err == nil {
			return Status{View: "overlay", Confined: true}
		}
		s.closeHelpers()
		status.Reason = "the copy cannot be mounted in user namespaces: " + err.Error()
	}
	s.shortTemp = s.makeShortTemp()
	h, err := s.helper(false)
	if err == nil {
		err = h.Probe(s.ctx, s.landlock)
	}
	if err != nil {
		status.Confined, status.Reason = false, strings.TrimPrefix(status.Reason+"; "+err.Error(), "; ")
	}
	return status
}

// helper returns the launcher in namespaces or the plain one, and starts it if there is none or it has died.
func (s *Session) helper(isolated bool) (*confine.Helper, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h := s.helpers[isolated]; h != nil && !h.Broken() {
		return h, nil
	} else if h != nil {
		h.Close()
	}
	delete(s.helpers, isolated)
	with := confine.Setup{Temp: s.shortTemp}
	if isolated {
		if runtime.GOOS != "linux" {
			return nil, errors.New("it needs Linux")
		}
		with = confine.Setup{Scratch: s.held.slot.Scratch(), Confined: s.policy.Mode != policy.FullAccess}
	}
	h, err := confine.StartHelper(with)
	if err == nil {
		s.helpers[isolated] = h
	}
	return h, err
}

func (s *Session) closeHelpers() {
	for _, h := range s.helpers {
		h.Close()
	}
	clear(s.helpers)
	if s.shortTemp != "" {
		_ = disk.RemoveAll(s.shortTemp) // if its helper was killed
	}
}

// OutputDir returns a folder that this workspace's commands can read, also in later turns.
func (s *Session) OutputDir() (string, error) {
	workspace, err := cache.WorkspaceOf(s.sandbox.cacheDir, s.policy.Roots)
	if err != nil {
		return "", err
	}
	return workspace.Output(), os.MkdirAll(workspace.Output(), 0o700)
}

// Close ends the running commands and a first copy. The view goes back to the sandbox in the background.
func (s *Session) Close() {
	s.closed.Do(func() {
		s.mu.Lock()
		s.cancel()
		s.mu.Unlock()
		s.warmed.Do(func() {
			s.err = errClosed
			close(s.ready)
			close(s.filled)
		})
		box, freed := s.sandbox, make(chan struct{})
		box.mu.Lock()
		defer box.mu.Unlock()
		delete(box.sessions, s)
		box.closing[freed] = true
		box.chores.Go(func() {
			<-s.filled
			s.commands.Wait()
			s.closeHelpers()
			if none, ok := s.draft.(noDraft); ok {
				_ = none.store.Close()
			}
			if s.held != nil {
				box.release(s.held)
			}
			box.mu.Lock()
			defer box.mu.Unlock()
			delete(box.closing, freed)
			close(freed)
		})
	})
}

// begin counts a use of the session, unless it is closed. done ends it.
func (s *Session) begin() (done func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil, errClosed
	}
	s.commands.Add(1)
	return s.commands.Done, nil
}

type noDraft struct{ store *contents.Store }

func (noDraft) Shown() (map[string]contents.Ref, error) { return nil, nil }
func (noDraft) Beneath(string) (contents.Ref, bool)     { return contents.Ref{}, false }
func (d noDraft) Contents() *contents.Store             { return d.store }
func (noDraft) Hold([]string, string) ([]string, error) { return nil, nil }
func (noDraft) Intake(map[string]contents.Change) error { return nil }
