package buffers

import (
	"agentls/workspace/disk"
	"agentls/workspace/text"
)

// Watch gathers what the editor reports of a file while an edit to it is on its way.
type Watch struct {
	set    *Set
	path   string
	before string
	after  disk.File
	wake   chan struct{}

	// Set.mu guards the rest.
	onDisk   disk.File
	edits    []text.Edit
	changes  bool
	reloaded bool
	fresh    bool
	presumed bool
}

// Reports is what a watch has gathered.
type Reports struct {
	Edits   []text.Edit // starting from the text that the watch began with
	Changed bool        // a didChange is among them
	Open    bool
	Text    string // of the buffer now, if it is open and there are new edits
	// Reloaded is set if the editor has read other text from the disk than the watch began with.
	Reloaded bool
	Fresh    bool // the last report is a didOpen
}

// Watch starts to watch a file that the editor holds as before, and should come to hold as after. It returns nil
// if the buffer has changed since user was read.
func (s *Set) Watch(path string, user File, before string, after disk.File) *Watch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.byPath[path]; b != user.buffer || b != nil && b.revision != user.revision {
		return nil
	}
	w := &Watch{set: s, path: path, before: before, after: after, onDisk: user.OnDisk, wake: make(chan struct{}, 1)}
	s.watches[path] = w
	return w
}

// Watched reports whether an edit to path is on its way.
func (s *Set) Watched(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.watches[path] != nil
}

// HidesOtherText reports whether an edit to a closed file could meet a buffer that is older than the file.
func (s *Set) HidesOtherText(path, onDisk string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	held, hidden := s.unreported[path]
	return hidden && !text.Same(held, onDisk)
}

// Presume notes that the editor took the edit for a closed file, and now has a buffer that holds shown. The file
// counts as holding the edit for as long as the disk holds onDisk.
func (w *Watch) Presume(shown string, onDisk disk.File) {
	w.Suspect(shown)
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	w.presumed, w.onDisk = true, onDisk
}

// Suspect notes that the editor may have a buffer that holds shown, unless it has reported one.
func (w *Watch) Suspect(shown string) {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	if w.set.byPath[w.path] == nil {
		w.set.unreported[w.path] = shown
	}
}

// Reports returns all that was reported, of which the caller has seen so many edits.
func (w *Watch) Reports(seen int) Reports {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	b := w.set.byPath[w.path]
	reports := Reports{Edits: w.edits, Changed: w.changes, Open: b != nil, Reloaded: w.reloaded, Fresh: w.fresh}
	if b != nil && len(w.edits) > seen {
		reports.Text = b.content.String()
	}
	return reports
}

// Reported gets a value when there is a new report.
func (w *Watch) Reported() <-chan struct{} { return w.wake }

// Stop ends the watch.
func (w *Watch) Stop() {
	w.set.mu.Lock()
	defer w.set.mu.Unlock()
	delete(w.set.watches, w.path)
}

// opened, changed and closed tell a watch, if there is one, what the editor reported.
func (w *Watch) opened(content string, unsaved bool) {
	if w == nil {
		return
	}
	other := !text.Same(content, w.before)
	w.reloaded, w.fresh = w.reloaded || other && !unsaved, true
	if len(w.edits) > 0 || other {
		w.edits = append(w.edits, text.Edit{Range: Everything, Text: content})
	}
	w.signal()
}

func (w *Watch) changed(edits []text.Edit) {
	if w != nil {
		w.edits, w.changes, w.fresh = append(w.edits, edits...), true, false
		w.signal()
	}
}

// closed does not end the watch: the edit may yet arrive, and be applied to the file as it is loaded again.
func (w *Watch) closed() {
	if w != nil {
		onDisk, _ := ReadDisk(w.path)
		loaded, _ := onDisk.Text()
		w.changed([]text.Edit{{Range: Everything, Text: loaded}})
	}
}

func (w *Watch) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}
