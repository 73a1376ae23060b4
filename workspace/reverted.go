package workspace

import (
	"cmp"
	"slices"
	"time"

	"agentls/workspace/change"
	"agentls/workspace/text"
)

// reverted holds the way forward from the user's reverts in each file since the last landing there. A landing moves
// that to the first free one of the sets after it, since a checkpoint of any thread may still hold the change.
var reverted = undoneIn(0)

func (t *tx) stampReverted(paths ...string) {
	for _, path := range paths {
		if e, ok := t.get(reverted, path); ok {
			e.At = time.Now().UnixNano()
			t.set(reverted, path, e)
		}
	}
}

// closeReverts ends the run of reverts at path.
func (t *tx) closeReverts(path string) {
	e, ok := t.get(reverted, path)
	if !ok {
		return
	}
	free := 1
	for t.sets[undoneIn(free)][path] != (entry{}) {
		free++
	}
	t.set(undoneIn(free), path, entry{Base: e.Base, Text: e.Text, At: e.At})
	t.set(reverted, path, entry{})
}

// revertsAt returns what the user's reverts have done to path: those since the last landing there, and before them
// the runs that ended after a time, oldest first. A time of 0 is unknown, and has no such runs. A latest run that is
// older than the time counts among the earlier ones.
func (r *Review) revertsAt(path string, after int64) (earlier []change.Change, latest change.Change) {
	err := r.view(func(t *tx) {
		var runs []changeSet
		for s, entries := range t.sets {
			if s.Kind == undoneKind && s.Turn > 0 && after != 0 && entries[path].At > after {
				runs = append(runs, s)
			}
		}
		slices.SortFunc(runs, func(a, b changeSet) int { return cmp.Compare(t.sets[a][path].At, t.sets[b][path].At) })
		for _, s := range runs {
			earlier = append(earlier, t.change(s, path, path).Reversed())
		}
		if e, ok := t.get(reverted, path); ok && e.At != 0 && e.At < after {
			earlier = append(earlier, t.change(reverted, path, path).Reversed())
		} else if ok {
			latest = t.change(reverted, path, path).Reversed()
		}
	})
	if err != nil {
		return nil, change.Change{}
	}
	return earlier, latest
}

// dropReverted takes out of a set's changes what the user has reverted since the agent wrote them.
func (d *Draft) dropReverted(s changeSet, paths []string) (err error) {
	for _, path := range paths {
		var written int64
		_ = d.view(func(t *tx) { written = t.sets[s][path].At }) // it loads nothing, and so cannot fail
		earlier, latest := d.reviewOf(path).revertsAt(path, written)
		err = cmp.Or(err, d.update(func(t *tx) error {
			for _, reverting := range earlier { // where its lines differ, it was about another change
				proposal := t.load(t.sets[s][path].Text)
				t.amendText(s, path, change.Change{Base: proposal, Text: reverting.BackAgainst(proposal).UserWith(text.In(text.Clean))})
			}
			t.amendText(s, path, latest)
			return nil
		}))
	}
	return err
}
