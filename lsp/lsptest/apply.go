package lsptest

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// Change is one entry of a workspace edit's documentChanges.
type Change struct {
	Kind                string
	URI, OldURI, NewURI uri.URI
	Options             struct{ IgnoreIfExists bool }
	TextDocument        struct {
		URI     uri.URI
		Version *int32
	}
	Edits []protocol.TextEdit
}

var errStale = errors.New("the document has changed")

func (s *Session) applyEdit(changes []Change) (any, error) {
	if hook := s.hooks().BeforeEdit; hook != nil && !hook(changes) {
		return object{"applied": true}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen.Changes = append(s.seen.Changes, changes...)
	var err error
	for i := 0; i < len(changes) && err == nil; i++ {
		err = s.applyChange(changes[i], i == 0)
	}
	if s.Profile.Lags {
		time.AfterFunc(lag, func() {
			if !s.hooks().KeepsTyping {
				s.Flush()
			}
		})
	} else {
		s.flush()
	}
	switch {
	case err == nil, errors.Is(err, errStale) && s.Profile.SkipsStale:
		return object{"applied": true}, nil
	case s.Profile.CountsReports:
		return nil, err
	}
	return object{"applied": false, "failureReason": err.Error()}, nil
}

func (s *Session) applyChange(change Change, first bool) error {
	if change.Kind != "" && s.Profile.CountsReports {
		s.t.Errorf("%s was sent a %s, which it does not offer", s.Profile.Name, change.Kind)
		return errors.New("not supported")
	}
	switch path := change.URI.FsPath(); change.Kind {
	case "create":
		if _, err := os.Stat(path); err == nil && change.Options.IgnoreIfExists {
			return nil
		}
		return os.WriteFile(path, nil, 0o644)
	case "delete":
		if !s.Profile.KeepsBuffers {
			s.close(path)
		}
		return os.Remove(path)
	case "rename":
		from, to := change.OldURI.FsPath(), change.NewURI.FsPath()
		if d := s.documents[from]; d != nil {
			s.close(from)
			s.close(to)
			s.documents[to] = d
			defer s.announce(to, d)
		}
		return os.Rename(from, to)
	}
	return s.applyTextEdits(change, first)
}

func (s *Session) applyTextEdits(change Change, first bool) error {
	path, version := change.TextDocument.URI.FsPath(), change.TextDocument.Version
	wasOpen := s.documents[path] != nil
	d := s.open(path, s.Options.Unreported)
	if !wasOpen && s.Profile.OpensTwice {
		s.announce(path, d)
	}
	switch {
	case version == nil:
	case s.Profile.SkipsStale && first && *version > 0 && d.version > *version, !s.Profile.SkipsStale && d.version != *version:
		return errStale
	}
	for _, edit := range slices.Backward(change.Edits) {
		start, end, updated := s.columns.offset(d.text, edit.Range.Start), s.columns.offset(d.text, edit.Range.End), edit.NewText
		if s.Profile.Normalises {
			updated = strings.ReplaceAll(strings.ReplaceAll(updated, "\r\n", "\n"), "\n", d.ending())
		}
		afterLast := strings.HasSuffix(d.text, "\n") && end == len(d.text)
		switch {
		case afterLast && s.Profile.AddsLines && start == end, afterLast && s.Profile.HasOnlyLines && !strings.HasSuffix(d.text[:start]+updated, "\n"):
			updated += d.ending()
		case !afterLast && s.Profile.AddsLines && int(edit.Range.End.Character) > end-(strings.LastIndex(d.text[:end], "\n")+1):
			updated = strings.TrimSuffix(updated, d.ending())
		}
		s.replace(d, start, end, updated)
	}
	return nil
}
