package workspace

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"agentls/workspace/change"
	"agentls/workspace/disk"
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
// the runs that ended after a time, oldest first. A time of 0 is unknown, and has no such runs. isOlder says that the
// latest run ended before the time.
func (r *Review) revertsAt(path string, after int64) (earlier []change.Change, latest change.Change, isOlder bool) {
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
		if e, ok := t.get(reverted, path); ok {
			latest, isOlder = t.change(reverted, path, path).Reversed(), e.At != 0 && e.At < after
		}
	})
	if err != nil {
		return nil, change.Change{}, false
	}
	return earlier, latest, isOlder
}

// dropReverted takes out of a set's changes what the user has reverted. written holds them as the agent left them.
func (d *Draft) dropReverted(s changeSet, written map[string]entry) (err error) {
	for _, path := range slices.Sorted(maps.Keys(written)) {
		earlier, latest, isOlder := d.reviewOf(path).revertsAt(path, written[path].At)
		err = cmp.Or(err, d.update(func(t *tx) error {
			if isOlder { // a reverted change that its base lacks is one that the agent has made anew
				earlier, latest = append(earlier, revertIn(t.load(written[path].Base), latest)), change.Change{}
			}
			for _, reverting := range earlier {
				t.amendText(s, path, revertIn(t.load(t.sets[s][path].Text), reverting))
			}
			t.amendText(s, path, latest)
			return nil
		}))
	}
	return err
}

// revertIn returns what a revert does to f. Where its lines differ, it was about another change.
func revertIn(f disk.File, reverting change.Change) change.Change {
	return change.Change{Base: f, Text: reverting.BackAgainst(f).UserWith(text.In(text.Clean))}
}
