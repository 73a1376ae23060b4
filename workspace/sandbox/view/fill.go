package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"agentls/workspace/contents"
	"agentls/workspace/disk"
	"agentls/workspace/git"
	"agentls/workspace/text"
)

// Wanted is what commands are to see.
type Wanted struct {
	// Draft holds what stands in place of the disk. The zero Ref is a deletion.
	Draft    map[string]contents.Ref
	Contents *contents.Store
	Hidden   []string
	// Secret reports whether a file that is about to be copied must be hidden too.
	Secret func(path string) bool
	// Dirs are folders that a command is about to work in, which are copied however large they are.
	Dirs []string
	// Progress counts the files that are looked at.
	Progress *atomic.Int64
	// Yield is called between files, and may keep the Fill waiting.
	Yield func()
	// Replaced, if set, hears of each text file that has got another text, unless that is ignored output.
	Replaced func(path, before, after string)
}

// filler is one pass that brings the disk and the draft to the copy.
type filler struct {
	*View
	Wanted
	ctx    context.Context
	rules  *git.IgnoreRules
	route  route
	inner  route // to the draft's files
	copier copier
	locked lockedFolders
	// trusted is a time. An unknown file of the copy that has not changed since then is ours.
	trusted  int64
	replaced map[string]bool // what was aside until the user changed their own
	spared   map[string]bool // what a running command has written since the last Collect
	err      error
}

// Fill makes the copy show w, apart from what is aside. It leaves alone what a running command has written since
// the last Collect.
func (v *View) Fill(ctx context.Context, w Wanted) (err error) {
	began := time.Now()
	v.wanted = w
	if v.heedRequests(); v.unsaved { // such as a new owner, whose first reading command need not wait for this
		_ = v.save() // the next Fill tries again
	}
	if v.root == nil || slices.ContainsFunc(v.trees, func(tree string) bool { return !disk.Lstat(v.place(tree)).IsDir() }) {
		err = v.start()
	}
	f := &filler{View: v, Wanted: w, ctx: ctx, rules: git.NewIgnoreRules(v.trees, disk.ReadOrMissing), route: route{}, replaced: map[string]bool{}, spared: map[string]bool{}, err: err}
	defer f.rules.Close()
	if err == nil {
		f.run()
	}
	if f.err != nil {
		v.repaired = time.Time{}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("the workspace cannot be copied to %s: %w", v.prefix, f.err)
	}
	v.times.lastFill, v.saved.Unseen = began.UnixNano(), span{}
	return nil
}

func (f *filler) fail(err error) { f.err = cmp.Or(f.err, err) }

func (f *filler) run() {
	whole := f.plan()
	if whole {
		f.trusted = disk.Lstat(f.marker()).Ctime
	}
	f.pass(whole)
	for len(f.replaced) > 0 && f.err == nil {
		f.route = route{}
		for unit := range f.replaced {
			f.dropAside(unit)
			f.route.add(f.trees, unit, true)
		}
		clear(f.replaced)
		f.pass(false)
	}
	if f.err != nil {
		return
	}
	f.shown, f.thorough = f.nowShown(), false
	f.keepOutputOlder()
	f.fail(errors.Join(f.syncGit(), f.settleAside(whole)))
	if f.times.resumed && !f.mounted {
		f.fail(f.surround())
	}
	f.times.resumed = false
	if whole {
		f.repaired = time.Now()
	}
	if !f.uncollected {
		f.copyWatch.Drain() // our own writes
		if whole {
			f.fail(errors.Join(os.WriteFile(f.marker(), nil, 0o600), os.Chtimes(f.marker(), f.repaired, f.repaired)))
		}
	}
}

// nowShown returns the draft as commands have it. What was spared is still a write over the text before.
func (f *filler) nowShown() map[string]contents.Ref {
	if len(f.spared) == 0 {
		return f.Draft
	}
	isSpared := func(path string, _ contents.Ref) bool { return f.spared[path] || disk.Beneath(f.spared, path) }
	shown := maps.Clone(f.Draft)
	maps.DeleteFunc(shown, isSpared)
	for path, ref := range f.shown {
		if isSpared(path, ref) {
			shown[path] = ref
		}
	}
	return shown
}

// spares reports whether a running command has written path, which then waits for the next Collect and Fill.
func (f *filler) spares(path string, was entry, copied disk.Meta) bool {
	if f.uncollected && stampOf(copied) != was.copied {
		f.revisit[path], f.spared[path] = true, true
	}
	return f.spared[path]
}

// plan lays the route to all that may have changed, and reports whether that is everything.
func (f *filler) plan() (whole bool) {
	was := f.hidden
	f.hidden = map[string]bool{}
	for _, path := range f.Hidden {
		if f.hidden[path] = true; !was[path] {
			f.revisit[path] = true
		}
	}
	for path := range was {
		if !f.hidden[path] {
			f.revisit[path] = true
		}
	}
	f.Draft = f.drafted(f.Draft)
	for path, ref := range f.Draft {
		if shown, ok := f.shown[path]; !ok || shown != ref {
			f.route.add(f.trees, path, false)
		}
	}
	for path := range f.shown {
		if _, ok := f.Draft[path]; !ok {
			f.route.add(f.trees, path, false)
		}
	}
	f.openLargeFolders()
	f.revisitLayers()

	changed, complete := f.diskWatch.Drain()
	if f.diskWatch == nil && f.Filled() {
		changed, complete = f.differences(diskSide, f.trees, f.thorough), true
	}
	for path := range f.hardLinked {
		if e, _ := f.entryOf(path); e.disk != stampOf(disk.Lstat(path)) {
			changed = append(changed, path)
		}
	}
	for _, path := range slices.AppendSeq(changed, maps.Keys(f.revisit)) {
		f.route.add(f.trees, path, true)
	}
	clear(f.revisit)
	for _, tree := range f.trees {
		// No watched folder reports that another stands in a tree's place.
		top, inode := f.folders[tree], disk.Lstat(tree).Inode
		complete = complete && top.inode == inode
		top.inode = inode
	}
	return !complete || !f.Filled() || f.times.resumed && f.diskWatch != nil && time.Since(f.repaired) > repairInterval
}

// drafted returns the entries of a draft that commands are shown.
func (v *View) drafted(draft map[string]contents.Ref) map[string]contents.Ref {
	shown := make(map[string]contents.Ref, len(draft))
	for path, ref := range draft {
		if disk.WithinAny(v.layout.Roots, path) && !slices.Contains(v.trees, path) && !disk.WithinAny(v.layout.Direct, path) &&
			!disk.Within(v.own, path) && !git.InDotGit(path) && !v.isHidden(path) {
			shown[path] = ref
		}
	}
	return shown
}

func (v *View) isHidden(path string) bool { return v.hidden[path] || disk.Beneath(v.hidden, path) }

// OnDisk reports whether the disk holds what ref names at path.
func OnDisk(path string, ref contents.Ref) bool {
	m := disk.Lstat(path)
	if m.IsRegular() && m.Size != ref.Size {
		return false
	}
	f, err := peek(path, m)
	return err == nil && contents.RefOf(f) == ref
}

func (f *filler) pass(whole bool) {
	if len(f.route) == 0 && !whole {
		return
	}
	defer f.beginPass()()
	f.inner = route{}
	for path, ref := range f.Draft {
		if ref.Exists {
			f.inner.add(f.trees, path, false)
		}
	}
	for _, tree := range f.trees {
		f.locked.enter(f.View, tree, disk.Lstat(f.place(tree)).Mode)
		f.folder(tree, whole)
	}
	f.finishCopies()
	f.locked.leave(f.View)
}

func (f *filler) folder(dir string, deep bool) {
	if f.fail(f.ctx.Err()); f.err != nil {
		return
	}
	index, names := f.folders[dir], f.route[dir]
	var sources, copies map[string]disk.Meta
	if deep {
		if index.onDisk {
			f.watch(f.diskWatch, dir, dir)
			sources = disk.LstatAll(dir)
		}
		copies = map[string]disk.Meta{}
		if index.present {
			f.watch(f.copyWatch, f.place(dir), dir)
			copies = disk.LstatAll(f.place(dir))
		}
		names = everything(index.entries, f.inner[dir], sources, copies)
		if f.Progress != nil {
			f.Progress.Add(int64(len(names)))
		}
	}
	place := f.place(dir)
	for name, deep := range names {
		f.Yield()
		var source, copied disk.Meta
		if index.onDisk {
			source = lookUp(sources, dir, name)
		}
		if index.present {
			copied = lookUp(copies, place, name)
		}
		f.path(filepath.Join(dir, name), index, source, copied, deep)
	}
}

// path decides what the copy is to hold at path: the draft's file, else what is aside, else what the disk has.
func (f *filler) path(path string, parent *folder, source, copied disk.Meta, deep bool) {
	was, known := parent.entries[filepath.Base(path)]
	if f.spares(path, was, copied) {
		return
	}
	holdsOwn := path == f.own || f.hidden[path] && disk.Within(path, f.own)
	if f.hidden[path] && !holdsOwn || stampOf(source) == 0 {
		source = disk.Meta{}
	} else if was.disk != stampOf(source) && !source.IsDir() && f.Secret != nil && f.Secret(path) {
		f.hidden[path], source = true, disk.Meta{}
	}
	drafted, isDrafted := f.Draft[path]
	isDrafted = isDrafted && !f.hidden[path]
	aside := f.staysAside(path, was, known, source, copied)
	holdsDraft := f.inner[path] != nil
	now := entry{disk: stampOf(source), copied: stampOf(copied), differs: true, aside: aside}
	if source.IsRegular() && source.Links > 1 && !parent.untracked {
		f.hardLinked[path] = true
	} else {
		delete(f.hardLinked, path)
	}

	mayChange := copied.IsRegular() && !aside && (was.disk != now.disk || was.unsettled || f.shown[path] != drafted)
	if f.Replaced != nil && mayChange && copied.Size <= text.MaxSize && (isDrafted || !f.isIgnored(path, false)) {
		old, err := f.read(path, copied)
		readable := copied.Mode&0o400 != 0 // to read another changes its stamp
		if readable && f.spares(path, was, disk.Lstat(f.place(path))) {
			return
		}
		if before, wasText := old.Text(); wasText && err == nil {
			defer f.noteReplaced(path, before, source)()
		}
	}
	switch {
	case f.err != nil:
		return
	case isDrafted && drafted.Exists && !drafted.Mode.IsDir() && !aside:
		now = f.placeDrafted(path, drafted, was, source, copied)
	case aside && isFile(copied) && !holdsDraft:
	case source.Exists && !aside && (holdsOwn || f.leadsThrough(path, parent, source)) && (!isDrafted || source.IsDir()):
		now.copied, now.differs = f.linkThrough(path, was, source, copied), false
	case isFile(source) && !isDrafted && !holdsDraft && !aside:
		now = f.pull(path, parent, was, known, source, copied)
	case source.IsDir() || copied.IsDir() || drafted.Mode.IsDir() || holdsDraft:
		mode, wanted := usualFolderMode(), drafted.Mode.IsDir() || aside && copied.IsDir() || source.IsDir() && !isDrafted && !aside
		switch {
		case drafted.Mode.IsDir():
			mode = drafted.Mode.Perm()
		case aside && copied.IsDir():
			mode = copied.Mode.Perm()
		case source.IsDir():
			mode = source.Mode.Perm()
		}
		now.copied = f.subfolder(path, parent, source, copied, mode, wanted, deep)
	case isFile(copied) || copied.Exists && !f.uncollected: // a socket or pipe stays while commands run
		f.clear(path, copied)
		now.copied = 0
	}
	f.setEntry(path, now)
}

// noteReplaced tells of the edit that the copy is about to get, and returns what tells of a save that came meanwhile.
// Neither reads the copy back, which could give a running command's write.
func (f *filler) noteReplaced(path, before string, source disk.Meta) func() {
	note := func(wanted disk.File, err error) {
		if after, isText := wanted.Text(); isText && err == nil && wanted.Large == 0 && before != after {
			f.Replaced(path, before, after)
			before = after
		}
	}
	if drafted, isDrafted := f.Draft[path]; isDrafted && !f.hidden[path] {
		note(f.Contents.Load(drafted))
	} else if source.IsRegular() && source.Size <= text.MaxSize {
		note(disk.Peek(path))
		return func() { note(disk.Peek(path)) }
	}
	return func() {}
}

// clear empties path's place in the copy, and forgets what was inside.
func (f *filler) clear(path string, old disk.Meta) {
	f.forget(path)
	f.fail(f.remove(path, old))
}

// makeFolder makes sure that the copy has a known folder, and those above it.
func (f *filler) makeFolder(dir string) {
	index := f.folders[dir]
	if index.present || f.err != nil {
		return
	}
	f.makeFolder(filepath.Dir(dir))
	root, name := f.near(dir)
	f.fail(errors.Join(root.Mkdir(name, 0o700), root.Chmod(name, index.mode|0o700)))
	f.locked.enter(f.View, dir, index.mode)
	f.watch(f.copyWatch, f.place(dir), dir)
	index.present = true
}

// subfolder fills a folder. One that is not wanted for its own sake exists while something is in it.
func (f *filler) subfolder(dir string, parent *folder, source, copied disk.Meta, mode fs.FileMode, wanted, deep bool) disk.Stamp {
	if _, through := f.large.through[dir]; through || copied.Exists && !copied.IsDir() {
		f.clear(dir, copied)
		copied = disk.Meta{}
	}
	index, onDisk := f.folders[dir], source.IsDir() && !f.large.empty[dir]
	if index == nil {
		index, deep = &folder{entries: map[string]entry{}, untracked: parent.untracked || f.large.untracked[dir]}, true
		if index.bulky = f.large.isBulky(f.rules, dir); index.bulky {
			index.walked = time.Now().UnixNano()
		}
		f.folders[dir] = index
	}
	deep = deep || index.onDisk != onDisk || index.present != copied.IsDir()
	index.onDisk, index.present, index.mode = onDisk, copied.IsDir(), mode
	if index.present {
		if copied.Mode.Perm() != mode {
			f.fail(f.root.Chmod(f.name(dir), mode))
		}
		f.locked.enter(f.View, dir, mode)
	} else if wanted {
		f.makeFolder(dir)
	}
	f.folder(dir, deep)
	for _, e := range index.entries {
		if wanted = wanted || e.copied != 0; wanted {
			break
		}
	}
	if !wanted && index.present && f.err == nil {
		f.fail(f.remove(dir, disk.Meta{Exists: true}))
		index.present = false
	}
	if index.present {
		return disk.Stamp(fs.ModeDir | mode)
	}
	if !onDisk {
		f.forget(dir)
	}
	return 0
}

func (f *filler) placeDrafted(path string, ref contents.Ref, was entry, source, copied disk.Meta) entry {
	now := entry{disk: stampOf(source), copied: stampOf(copied), differs: true}
	if isFile(copied) && source.IsDir() { // a command put the file in the folder's place
		f.keepDeletedAside(path)
	} else {
		f.forget(path)
	}
	if f.shown[path] == ref && was.copied == now.copied && was.copied != 0 && !was.dropped {
		now.unsettled = was.unsettled
		return now
	}
	if isFile(copied) {
		if held, err := f.read(path, copied); err == nil && contents.RefOf(held) == ref {
			return now
		}
	}
	content, err := f.Contents.Open(ref)
	if f.fail(err); err != nil {
		return was
	}
	defer content.Close()
	f.makeFolder(filepath.Dir(path))
	f.fail(f.write(path, copied, ref.Mode, content))
	if !ref.IsLink() {
		// An open file that is saved keeps the time that the user's build tools know.
		saved := was.disk != now.disk && !was.differs && OnDisk(path, ref)
		f.fail(f.setTime(path, f.timeFor(path, source, copied, !saved)))
	}
	now.copied = stampOf(disk.Lstat(f.place(path)))
	return now
}
