package sandbox

import (
	"agentls/workspace/contents"
	"agentls/workspace/text"
)

// A process may write a file from a text that it read long before. Its write can count as another command's, and a
// server's is not held for its time. So such a write is told by its text: it lacks something that the user has added.

// keptAdditions bounds what is remembered of a file. A write from a still older text lacks the later ones too.
const keptAdditions = 32

func (s *Session) writers() []*Process { return s.running(func(p *Process) bool { return p.writes }) }

// notingAdditions returns what hears of a Fill's edits for the running commands, or nil if none of them writes.
func (s *Session) notingAdditions() func(path, before, after string) {
	writers := s.writers()
	if writers == nil {
		s.cuts = nil
		return nil
	}
	if s.cuts == nil {
		s.cuts = map[string]*text.Cuts{}
	}
	return func(path, before, after string) {
		if s.cuts[path] == nil {
			s.cuts[path] = new(text.Cuts)
		}
		users, isProposed := s.draft.Beneath(path)
		for _, added := range s.cuts[path].Edit(before, after) {
			if isProposed { // the rest is the agent's
				added = added.Within(s.textOf(users))
			}
			for _, p := range writers {
				if earlier := p.unseen[path]; len(added) > 0 {
					p.unseen[path] = append(earlier[max(0, len(earlier)+1-keptAdditions):], added)
				}
			}
		}
	}
}

// holdOutdated holds the changes that may come from an older text. The caller has locked the view.
func (s *Session) holdOutdated(changes map[string]contents.Change) {
	for _, p := range s.writers() {
		for path, change := range changes {
			if additions := p.unseen[path]; additions != nil && change.Held == "" && change.File.Exists &&
				text.DropsAny(additions, s.textOf(change.Base), s.textOf(change.File)) {
				change.Held = heldForUnseen
				changes[path] = change
			}
		}
	}
}

func (s *Session) textOf(ref contents.Ref) string {
	file, _ := s.draft.Contents().Load(ref) // a fault shows as the draft takes the change in
	content, _ := file.Text()
	return content
}
