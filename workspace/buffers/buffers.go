// Package buffers holds what the editor shows, and so knows the user's text: the disk, under the open documents.
// It changes nothing, and knows nothing of the agent's work.
package buffers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"agentls/workspace/disk"
	"agentls/workspace/text"
)

// Set is an editor's open documents. It is safe for concurrent use, and calls nothing while it holds its lock.
//
// A document has a name, by which the editor calls it, and a path with its links resolved. The path of a
// document that has no file is its name.
type Set struct {
	Encoding text.Encoding

	mu      sync.Mutex
	byName  map[string]*buffer
	byPath  map[string]*buffer
	watches map[string]*Watch
	// unreported holds the text that we last put into each buffer which the editor tells us nothing of.
	unreported map[string]string
	arrivals   *arrival
}

// Everything is the range of any whole document.
var Everything = text.Range{End: text.Position{Line: math.MaxInt32}}

// New returns a set with no documents.
func New(encoding text.Encoding) *Set {
	return &Set{
		Encoding: encoding, arrivals: &arrival{},
		byName: map[string]*buffer{}, byPath: map[string]*buffer{}, watches: map[string]*Watch{}, unreported: map[string]string{},
	}
}

// Open records a document that the editor has opened, maybe for the second time.
func (s *Set) Open(name, path string, version int32, content string) {
	s.open(&buffer{name: name, path: path, version: version}, content)
}

// OpenUnsaved is Open for a document that has more to save than its text shows, as a notebook has its outputs.
// It counts as unsaved until it is closed, whatever the disk holds.
func (s *Set) OpenUnsaved(name, path string, version int32, content string) {
	s.open(&buffer{name: name, path: path, version: version, partial: true}, content)
}

func (s *Set) open(b *buffer, content string) {
	name, path := b.name, b.path
	onDisk, _ := ReadDisk(path)
	s.mu.Lock()
	defer s.mu.Unlock()
	b.content = text.NewBuffer(content)
	b.compare(onDisk)
	if ours, hidden := s.unreported[path]; hidden && b.edited && !b.partial && text.Same(ours, content) {
		if w := s.watches[path]; w == nil || w.onDisk != onDisk {
			// It holds just what we put there, and the file has been written since: it is stale, not unsaved.
			b.matched, b.edited = new(b.stored(onDisk)), false
		}
	}
	b.opened = b.over(onDisk)
	if earlier := s.byName[name]; earlier != nil {
		earlier.revision++
	}
	s.byName[name] = b
	delete(s.unreported, path)
	if other := s.byPath[path]; other == nil || other.name == name || !other.edited {
		s.byPath[path] = b
		s.watches[path].opened(content, b.edited)
	}
}

// Change applies the editor's edits, one after another. It returns the document's path, or "" if it is not open.
func (s *Set) Change(name string, version int32, edits []text.Edit) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.byName[name]
	if b == nil || b.lost {
		return ""
	}
	for _, edit := range edits {
		b.apply(s.Encoding, edit)
	}
	b.version = version
	s.byPath[b.path] = b // of two documents on one file, the one that is typed in counts
	s.watches[b.path].changed(edits)
	return b.path
}

// Lose records that a message about a document was too large to read. Nothing lands in it until it is opened again.
func (s *Set) Lose(name, path string) {
	s.Open(name, path, 0, "")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byName[name].lost, s.byName[name].edited = true, true
}

// Save notes that the editor has tried to save a document. Only the disk shows whether it did.
func (s *Set) Save(name string) {
	path, open := s.PathOf(name)
	if !open {
		return
	}
	onDisk, _ := ReadDisk(path)
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.byName[name]; !b.lost {
		b.savedAt = time.Now()
		b.compare(onDisk)
	}
}

// Close forgets a document, and returns its path, or "" if it was not open.
func (s *Set) Close(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.byName[name]
	if b == nil {
		return ""
	}
	b.revision++
	delete(s.byName, name)
	if s.byPath[b.path] == b {
		delete(s.byPath, b.path)
		s.watches[b.path].closed()
		for _, other := range s.byName {
			if other.path == b.path {
				s.byPath[b.path] = other
			}
		}
	}
	return b.path
}

// PathOf returns the path of an open document.
func (s *Set) PathOf(name string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.byName[name]; b != nil {
		return b.path, true
	}
	return "", false
}

// NameOf returns the name of the document that is open at path.
func (s *Set) NameOf(path string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.byPath[path]; b != nil {
		return b.name, true
	}
	return "", false
}

// Lines returns some lines of an open document.
func (s *Set) Lines(name string, span text.Span) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.byName[name]; b != nil {
		return b.content.Lines(span)
	}
	return ""
}

// User returns the user's text at path now.
func (s *Set) User(path string) (File, error) {
	onDisk, err := ReadDisk(path)
	if err != nil {
		return File{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.byPath[path]; b != nil && b.lost {
		return File{}, fmt.Errorf("the editor's text of %s is too large to follow; close it, or open it again", path)
	} else if b != nil {
		return b.over(onDisk), nil
	}
	if w := s.watches[path]; w != nil && w.presumed && w.onDisk == onDisk {
		return File{File: w.after, OnDisk: onDisk, Unsaved: true}, nil
	}
	return File{File: onDisk, OnDisk: onDisk}, nil
}

// AwaitPause waits, for a few seconds at most, until the user is not typing in these files.
func (s *Set) AwaitPause(ctx context.Context, paths []string) {
	const pause, patience = 300 * time.Millisecond, 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for quiet := time.Duration(0); quiet < pause && ctx.Err() == nil; {
		quiet = pause
		s.mu.Lock()
		for _, path := range paths {
			if b := s.byPath[path]; b != nil {
				quiet = min(quiet, time.Since(b.changedAt))
			}
		}
		s.mu.Unlock()
		select {
		case <-time.After(pause - quiet):
		case <-ctx.Done():
		}
	}
}

// HasFile reports whether a document's path is that of a file.
func HasFile(path string) bool { return filepath.IsAbs(path) }

// ReadDisk returns what the disk holds for a document: maybe a folder, or a stand-in for a large file.
func ReadDisk(path string) (disk.File, error) {
	if !HasFile(path) {
		return disk.File{}, nil
	}
	f, err := disk.Peek(path)
	if errors.Is(err, disk.ErrNotFile) {
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			return disk.Folder(info.Mode().Perm()), nil
		}
	}
	return f, err
}
