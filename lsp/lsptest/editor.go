package lsptest

import (
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// lag stands for the 150 to 500 ms after which real editors report changes.
const lag = 3 * time.Millisecond

// Open opens a file, which is named from the root like all others, unless it is open.
func (s *Session) Open(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.open(s.Path(name), false); d.silent {
		d.silent, d.unreported = false, nil
		s.announce(s.Path(name), d)
	}
}

func (s *Session) open(path string, silent bool) *document {
	if s.documents[path] == nil {
		s.documents[path] = s.Profile.load(path)
		s.documents[path].silent = silent
		if s.Profile.NeverRepeats {
			s.documents[path].version = s.version + 1
		}
		s.announce(path, s.documents[path])
	}
	return s.documents[path]
}

func (s *Session) announce(path string, d *document) {
	s.tell(d, protocol.MethodTextDocumentDidOpen, object{"textDocument": object{"uri": uri.File(path), "languageId": "text", "version": d.version, "text": d.text}})
}

func (s *Session) tell(d *document, method string, params object) {
	if !d.silent {
		s.Notify(method, params)
	}
}

// Type replaces the first occurrence of old in a buffer, as a user does, and reports whether there was one.
// An editor that lags reports it only at the next Flush, request or edit.
func (s *Session) Type(name, old, updated string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := s.Path(name)
	d := s.open(path, false)
	if d.crlf && !s.Profile.ShowsLF {
		old, updated = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(updated, "\n", "\r\n")
	}
	start := strings.Index(d.text, old)
	if start >= 0 {
		s.replace(d, start, start+len(old), updated)
	}
	if !s.Profile.Lags {
		s.flush()
	}
	return start >= 0
}

// Insert types at the end of the line that holds an offset in what Buffer returns.
func (s *Session) Insert(name string, offset int, typed string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.open(s.Path(name), false)
	if d.crlf && !s.Profile.ShowsLF {
		shown := strings.ReplaceAll(d.text, "\r\n", "\n")
		offset, typed = offset+strings.Count(shown[:min(offset, len(shown))], "\n"), strings.ReplaceAll(typed, "\n", "\r\n")
	}
	offset = min(offset, len(d.text))
	offset += strings.IndexAny(d.text[offset:]+"\n", "\r\n")
	s.replace(d, offset, offset, typed)
	if !s.Profile.Lags {
		s.flush()
	}
}

// Unreported reports whether a buffer is open without the server having been told.
func (s *Session) Unreported(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.documents[s.Path(name)]
	return d != nil && d.silent
}

func (s *Session) replace(d *document, start, end int, updated string) {
	at := protocol.Range{Start: s.columns.position(d.text, start), End: s.columns.position(d.text, end)}
	d.unreported = append(d.unreported, protocol.TextEdit{Range: at, NewText: updated})
	d.text, d.modified = d.text[:start]+updated+d.text[end:], true
	if s.Profile.SkipsStale {
		d.version = max(d.version, 2)
	}
	if !s.Profile.CountsReports {
		d.version++
	}
}

// Flush reports all changes.
func (s *Session) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
}

func (s *Session) flush() {
	for path, d := range s.documents {
		if len(d.unreported) == 0 {
			continue
		}
		if s.Profile.CountsReports {
			d.version++
		}
		var changes []object
		for _, edit := range d.unreported {
			changes = append(changes, object{"range": edit.Range, "text": edit.NewText})
		}
		d.unreported = nil
		s.tell(d, protocol.MethodTextDocumentDidChange, object{"textDocument": object{"uri": uri.File(path), "version": d.version}, "contentChanges": changes})
	}
}

// Save saves these buffers, or with no names all that are modified.
func (s *Session) Save(names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, d := range s.documents {
		if names == nil && d.modified || slices.ContainsFunc(names, func(name string) bool { return s.Path(name) == path }) {
			s.save(path, false)
		}
	}
}

// save writes a buffer. exact is for a plugin, which adds no final line end.
func (s *Session) save(path string, exact bool) {
	s.flush()
	if d := s.documents[path]; d != nil {
		d.modified = os.WriteFile(path, s.Profile.bytes(d, exact), 0o644) != nil
		s.tell(d, protocol.MethodTextDocumentDidSave, object{"textDocument": object{"uri": uri.File(path)}})
	}
}

// Close closes a buffer without saving it.
func (s *Session) Close(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.close(s.Path(name))
}

func (s *Session) close(path string) {
	s.flush()
	if d := s.documents[path]; d != nil {
		delete(s.documents, path)
		s.version = max(s.version, d.version)
		s.tell(d, protocol.MethodTextDocumentDidClose, object{"textDocument": object{"uri": uri.File(path)}})
	}
}

// Buffer returns a buffer's text with "\n" for the line ends of a CRLF file, and whether it is open and modified.
func (s *Session) Buffer(name string) (text string, open, modified bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.documents[s.Path(name)]
	if d == nil {
		return "", false, false
	}
	if d.crlf && !s.Profile.ShowsLF {
		return strings.ReplaceAll(d.text, "\r\n", "\n"), true, d.modified
	}
	return d.text, true, d.modified
}

// Range returns the range of the first occurrence of text in a buffer, which it opens.
func (s *Session) Range(name, text string) *protocol.Range {
	s.mu.Lock()
	defer s.mu.Unlock()
	whole := s.open(s.Path(name), false).text
	start := strings.Index(whole, text)
	if start < 0 {
		s.t.Errorf("%s lacks %q: %q", name, text, whole)
		return nil
	}
	return &protocol.Range{Start: s.columns.position(whole, start), End: s.columns.position(whole, start+len(text))}
}

// reopen reports the open documents to a server that has just started.
func (s *Session) reopen() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(s.documents)) {
		s.documents[path].unreported = nil
		s.announce(path, s.documents[path])
	}
}
