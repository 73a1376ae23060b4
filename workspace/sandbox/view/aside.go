package view

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"agentls/workspace/disk"
	"agentls/workspace/git"
)

// Aside is an ignored file or folder that commands changed only in the copy.
type Aside struct {
	Path string
	// Cache says that only a tool's next run has a use for it.
	Cache bool
	// Environment says that it holds installed packages.
	Environment bool
	// OnlyDeleted says that the writes that were just collected there were all deletions.
	OnlyDeleted bool
}

// asideRecord belongs to a unit of what is aside: the outermost ignored path, or a cache inside that. The user's
// own version replaces a unit whole.
type asideRecord struct {
	// Since is a time at which the copy had all of the user's version.
	Since  int64
	OnDisk bool
	// Restore asks the next Fill for the files that the user has.
	Restore bool
}

// unitOf returns the unit that path is in, or "".
func (v *View) unitOf(path string) (string, asideRecord) {
	for len(v.saved.Aside) > 0 {
		if record, ok := v.saved.Aside[path]; ok {
			return path, record
		}
		if namesCache(path) || filepath.Dir(path) == path {
			break
		}
		path = filepath.Dir(path)
	}
	return "", asideRecord{}
}

func (v *View) asideAt(unit string) Aside {
	environment := disk.HoldsInstalled(unit, v.anywhere)
	return Aside{Path: unit, Environment: environment, Cache: !environment && (namesCache(unit) || v.anywhere(filepath.Join(unit, "CACHEDIR.TAG")).Exists)}
}

// AllAside returns all that is aside.
func (v *View) AllAside() []Aside {
	var all []Aside
	for _, unit := range slices.Sorted(maps.Keys(v.saved.Aside)) {
		all = append(all, v.asideAt(unit))
	}
	return all
}

// News is what has happened to the view by no command's doing.
type News struct {
	// Replaced holds what was aside until the user's own version took its place.
	Replaced []string
	// Inherited holds what is still aside from another draft, or from text that was taken back.
	Inherited   []string
	StagingLost bool
}

// TakeNews returns the news since the last call.
func (v *View) TakeNews() News {
	news := v.news
	v.news = News{}
	news.Inherited = slices.DeleteFunc(news.Inherited, func(unit string) bool {
		_, aside := v.saved.Aside[unit]
		return !aside
	})
	return news
}

// LostStaging reports whether the news holds that.
func (v *View) LostStaging() bool { return v.news.StagingLost }

// A request is a file in the view's folder, so that any process can make it while another holds the view.
type request string

const (
	// Restore takes back what commands did to the ignored files that the user has, outside caches.
	Restore request = "restore"
	// Reset drops all that is aside.
	Reset request = "reset"
)

// Request asks something of the view in dir, which its next Fill carries out. Both kinds reset git there too.
func Request(dir string, what request) error {
	if err := os.WriteFile(filepath.Join(dir, string(what)), nil, 0o600); !disk.IsMissing(err) {
		return err
	}
	return nil
}

func (v *View) heedRequests() {
	restore, reset := os.Remove(filepath.Join(v.dir, string(Restore))) == nil, os.Remove(filepath.Join(v.dir, string(Reset))) == nil
	if restore {
		v.restoreUsersFiles()
	}
	if reset {
		for unit := range v.saved.Aside {
			v.dropAside(unit)
		}
		_ = disk.RemoveAll(v.builds())
		v.saved.ResetGit, v.unsaved = true, true
	}
	if restore || reset { // at once, as the requests are gone
		_ = v.save() // the next Fill tries again
	}
}

func (v *View) restoreUsersFiles() {
	for unit, record := range v.saved.Aside {
		if !namesCache(unit) {
			v.news.Inherited = append(v.news.Inherited, unit)
		}
		if record.Restore = record.OnDisk && !v.asideAt(unit).Cache; record.Restore {
			v.saved.Aside[unit], v.revisit[unit] = record, true
		}
	}
	v.saved.ResetGit, v.unsaved = true, true
}

// dropAside lets the next visit put the disk's version in place of top.
func (v *View) dropAside(top string) {
	for unit := range v.saved.Aside {
		if !disk.Within(top, unit) {
			continue
		}
		if !namesCache(unit) {
			v.news.Replaced = append(v.news.Replaced, unit)
		}
		if layer := v.ownFolder("layers", unit); disk.Lstat(layer).Exists {
			emptyLayer(layer)
		}
		delete(v.saved.Aside, unit)
		v.revisit[unit], v.unsaved = true, true
	}
}

// staysAside reports whether the copy's own version of path is to stay. It also notes that the user's has changed.
func (f *filler) staysAside(path string, was entry, known bool, source, copied disk.Meta) bool {
	unit, record := f.unitOf(path)
	if unit == "" {
		return false
	}
	ref, drafted := f.Draft[path]
	shown, wasShown := f.shown[path]
	if drafted && !OnDisk(path, ref) || wasShown && !was.aside && (!drafted || shown != ref) {
		return false // the draft's own
	}
	aside, usersChanged := was.aside, was.disk != stampOf(source)
	if !known && !f.Filled() {
		same := stampOf(source) == stampOf(copied) || isFile(source) && sameLook(source, copied) || source.IsLink() && f.sameContent(path, source, copied)
		aside = !same
		usersChanged = source.Ctime > record.Since || path == unit && record.OnDisk != source.Exists
	}
	// A folder appears on the disk when the draft's files in it land.
	if usersChanged && (!source.IsDir() || !f.holdsShown(path)) {
		f.replaced[unit] = true
	}
	if f.large.through[path].layer != "" || !known && disk.Lstat(f.ownFolder("layers", path)).Exists {
		if record.Restore || path == unit && f.layerIsStale(unit) {
			f.replaced[unit] = true
		}
		return false
	}
	return aside && !f.hidden[path] && (!record.Restore || !source.Exists)
}

// keepDeletedAside is for a folder that is a file in the copy. Nothing can be mounted beneath it, but the ignored files
// that went with it are still aside. After a restart only their units tell of them.
func (f *filler) keepDeletedAside(dir string) {
	if f.folders[dir] == nil && !f.Filled() {
		units := route{}
		for unit := range f.saved.Aside {
			units.add(f.trees, unit, true)
		}
		f.recallDeleted(dir, units)
	}
	for path := range f.large.through {
		if disk.Within(dir, path) {
			f.forgetThrough(path)
		}
	}
}

func (f *filler) recallDeleted(dir string, units route) {
	f.folders[dir] = &folder{entries: map[string]entry{}, onDisk: true}
	for name, source := range disk.LstatAll(dir) {
		f.Yield()
		path := filepath.Join(dir, name)
		unit, record := f.unitOf(path)
		if unit == "" && units[path] == nil {
			continue
		}
		e := entry{disk: stampOf(source), differs: true, aside: unit != ""}
		if e.aside && source.Ctime > record.Since {
			e.disk = ^e.disk // the version that was deleted is unknown, and this one is the user's
		}
		f.setEntry(path, e)
		if source.IsDir() {
			f.recallDeleted(path, units)
		}
	}
}

func (f *filler) holdsShown(dir string) bool {
	for path := range f.shown {
		if disk.Within(dir, path) {
			return true
		}
	}
	return false
}

func (v *View) holdsAside(unit string) bool {
	if p := v.large.through[unit]; p.layer != "" {
		return p.written()
	}
	return v.anyEntry(unit, func(path string, e entry) bool {
		if !e.aside {
			return false
		}
		top, _ := v.unitOf(path)
		return top == "" || !disk.Within(unit, top) || top == unit
	})
}

// settleAside forgets the units that a Fill has left empty.
func (f *filler) settleAside(whole bool) error {
	for unit, record := range f.saved.Aside {
		if _, visited := f.route[filepath.Dir(unit)]; !visited && !whole && f.folders[filepath.Dir(unit)] != nil && !record.Restore {
			continue
		}
		f.unsaved = f.unsaved || record.Restore
		record.Restore = false
		f.saved.Aside[unit] = record
		if !f.holdsAside(unit) {
			delete(f.saved.Aside, unit)
			f.unsaved = true
		}
	}
	if !f.unsaved && !whole {
		return nil
	}
	return f.save()
}

// WriteAside writes what is aside at top or beneath it to the disk. It must follow a Fill, so that the user's own
// changes are not overwritten. writable refuses the paths that are to be left.
func (v *View) WriteAside(top string, writable func(path string) error) (written int, err error) {
	if v.layerAt(top).layer != "" {
		return 0, fmt.Errorf("%s is too large to copy, so what is aside in it cannot be written: run the command yourself", top)
	}
	var paths, removed []string
	v.anyEntry(top, func(path string, e entry) bool {
		unit, _ := v.unitOf(path)
		if e.aside && !git.InDotGit(path) && !v.isHidden(path) && (!namesCache(unit) || disk.Within(unit, top)) {
			if e.disk != 0 && (e.copied == 0 || isFolderStamp(e.copied) != isFolderStamp(e.disk)) {
				removed = append(removed, path)
			}
			if e.copied != 0 {
				paths = append(paths, path)
			}
		}
		return false
	})
	if err := writable(top); err != nil {
		return 0, err
	}
	for _, path := range removed { // a Fill does not look beneath a file that has taken a folder's place
		if e, _ := v.entryOf(path); disk.Lstat(path).Exists && stampOf(disk.Lstat(path)) != e.disk {
			return 0, fmt.Errorf("%s has changed since a command deleted it in the draft: delete it yourself", path)
		}
	}
	for _, path := range slices.Backward(removed) {
		// A folder that holds hidden files stays.
		if err := disk.Write(path, disk.File{}); err != nil && !disk.Lstat(path).IsDir() {
			return written, err
		}
		written++
		v.noteWritten(path)
	}
	for _, path := range paths {
		if err := v.writeOut(path); err != nil {
			return written, err
		}
		written++
		v.noteWritten(path)
	}
	v.revisit[top], v.unsaved = true, true
	return written, nil
}

// noteWritten keeps our own write to the disk from counting as the user's.
func (v *View) noteWritten(path string) {
	source := disk.Lstat(path)
	if e, _ := v.entryOf(path); e.copied == 0 || source.Exists {
		v.setEntry(path, entry{disk: stampOf(source), copied: e.copied})
	}
	if unit, record := v.unitOf(path); unit != "" {
		record.Since, record.OnDisk = max(record.Since, source.Ctime, disk.Lstat(filepath.Dir(path)).Ctime), disk.Lstat(unit).Exists
		v.saved.Aside[unit] = record
	}
	if index := v.folders[path]; index != nil {
		index.onDisk = source.IsDir()
	}
}

func (v *View) writeOut(path string) error {
	m := disk.Lstat(v.place(path))
	file, err := v.read(path, m)
	if err != nil {
		return err
	}
	if file.Large > 0 {
		large, err := v.open(path, m)
		if err != nil {
			return err
		}
		defer large.Close()
		return disk.WriteFrom(path, file, large)
	}
	return disk.Write(path, file)
}

// Trim has the view in dir reset if what is aside there, with the user's files among it, takes more than limit bytes.
func Trim(ctx context.Context, dir string, limit int64) {
	v := Open(dir, "", Layout{})
	limit -= disk.Measure(ctx, v.builds(), disk.Size{Files: math.MaxInt64, Bytes: limit}, nil).Bytes
	for _, unit := range disk.Outermost(AsideOf(dir)) {
		for _, place := range []string{v.place(unit), v.ownFolder("layers", unit)} {
			limit -= disk.Lstat(place).Size + disk.Measure(ctx, place, disk.Size{Files: math.MaxInt64, Bytes: limit}, nil).Bytes
		}
	}
	if limit < 0 {
		_ = Request(dir, Reset) // the next sweep tries again
	}
}
