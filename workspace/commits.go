package workspace

import (
	"os"
	"path/filepath"
	"time"

	"agentls/workspace/buffers"
	"agentls/workspace/change"
	"agentls/workspace/disk"
	"agentls/workspace/git"
	"agentls/workspace/text"
)

// DropCommitted takes out of the review what the user has committed. It asks git only if a repository has changed.
// A failure leaves the changes in the review, where they can be kept.
func (r *Review) DropCommitted() {
	r.asking.Lock()
	defer r.asking.Unlock()
	due := map[string]map[string]time.Time{} // for each working tree, its files and when they landed
	_ = r.view(func(t *tx) {
		tops, changed := map[string]string{}, map[string]time.Time{}
		for path, e := range t.sets[unreviewed] {
			dir := filepath.Dir(path)
			if _, found := tops[dir]; !found && buffers.HasFile(path) {
				tops[dir] = git.Top(dir)
			}
			top := tops[dir]
			if _, found := changed[top]; !found && top != "" {
				if info, err := os.Stat(git.DirOf(top)); err == nil { // a commit makes and removes lock files there
					changed[top] = info.ModTime()
				}
			}
			if landed := time.Unix(e.Time, 0); e.Time != 0 && changed[top].After(landed) && !changed[top].Equal(r.checked[top]) {
				if due[top] == nil {
					due[top] = map[string]time.Time{}
				}
				due[top][path] = landed
			}
		}
		r.checked = changed
	})
	for top, landed := range due {
		_ = git.EachCommitted(top, landed, func(path string, committed disk.File) {
			_ = r.update(func(t *tx) error {
				r.dropCommitted(t, path, committed)
				r.news = r.news || t.made.Len() > 0
				return nil
			})
		})
	}
}

// dropCommitted drops the hunks that a commit's version of path has.
func (r *Review) dropCommitted(t *tx, path string, committed disk.File) {
	f := r.part(nil).compareIn(t, path)
	if f == nil || f.path != path {
		return
	}
	// Of a mode git stores only whether it is executable.
	staysFile := f.Base.Exists && f.Text.Exists && committed.Exists && (f.Base.Mode | f.Text.Mode | committed.Mode).IsRegular()
	lacksMode := staysFile && (f.Base.Mode^f.Text.Mode)&(f.Base.Mode^committed.Mode)&0o100 != 0
	if lacksMode {
		committed.Mode = f.Text.Mode
	} else if staysFile {
		committed.Mode = f.Base.Mode
	}
	inCommit := f.BackAgainst(committed)
	switch {
	case inCommit.Count(change.Pending) == 0 && !f.moves() && (!staysFile || committed.Mode == f.Text.Mode): // it has neither text nor mode
	// What the user has edited and committed is theirs.
	case committed.Alike(f.user.File) && inCommit.Count(text.In(text.Present)) == 0 && !lacksMode:
		t.forget(path)
	case !committed.Exists && f.Base.Exists:
	default:
		rest := inCommit.WithoutOnly(text.In(text.Clean))
		if staysFile {
			rest.Text.Mode = committed.Mode
		}
		if f.moves() {
			t.forget(path)
		}
		t.setChange(unreviewed, path, path, rest)
	}
}
