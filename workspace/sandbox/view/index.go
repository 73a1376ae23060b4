package view

import (
	"io/fs"
	"path/filepath"
	"slices"

	"agentls/workspace/disk"
)

// folder is what is known of a folder that the disk has, or the copy, or both.
type folder struct {
	entries         map[string]entry
	onDisk, present bool
	// untracked says that git tracks nothing here, so that the folders inside need no measuring.
	untracked bool
	// bulky marks a large ignored folder. Without watches, a turn looks inside only if its top has changed.
	bulky  bool
	tops   [2]disk.Stamp // by side
	walked int64         // when the inside of a bulky one was last seen on the disk
	mode   fs.FileMode   // to give it in the copy
	inode  uint64        // of a tree on the disk
}

// entry is what was last seen at one name, on the disk and in the copy. A zero stamp means nothing.
type entry struct {
	disk, copied disk.Stamp
	// differs says that the draft or a command decided what the copy holds.
	differs bool
	// aside marks a command's write to an ignored path, and dropped one that the draft could not take.
	aside, dropped bool
	// unsettled says that the file was read so soon after a change that another could keep its stamp.
	unsettled bool
}

// beingCopied is a stamp that no file has.
const beingCopied disk.Stamp = 1

// stampOf gives a folder its mode as a stamp, since its entries have their own.
func stampOf(m disk.Meta) disk.Stamp {
	switch {
	case m.IsDir():
		return disk.Stamp(m.Mode)
	case isFile(m):
		return m.Stamp()
	}
	return 0 // also sockets and pipes, which stay where they are
}

func isFolderStamp(s disk.Stamp) bool { return s&^disk.Stamp(fs.ModePerm) == disk.Stamp(fs.ModeDir) }

func isFile(m disk.Meta) bool { return m.IsRegular() || m.IsLink() }

func (v *View) entryOf(path string) (entry, bool) {
	if parent := v.folders[filepath.Dir(path)]; parent != nil {
		e, known := parent.entries[filepath.Base(path)]
		return e, known
	}
	return entry{}, false
}

// IsAside reports whether commands have made, changed or deleted an ignored file only in the copy.
func (v *View) IsAside(path string) bool {
	e, _ := v.entryOf(path)
	return e.aside && !isFolderStamp(e.copied)
}

func (v *View) setEntry(path string, e entry) {
	if parent := v.folders[filepath.Dir(path)]; parent == nil {
		return
	} else if e.disk == 0 && e.copied == 0 && !e.dropped {
		delete(parent.entries, filepath.Base(path))
	} else {
		parent.entries[filepath.Base(path)] = e
	}
}

// anyEntry reports whether test holds for top or a path beneath it. It goes from the outside in.
func (v *View) anyEntry(top string, test func(path string, e entry) bool) bool {
	if e, known := v.entryOf(top); known && test(top, e) {
		return true
	}
	if f := v.folders[top]; f != nil {
		for name := range f.entries {
			if v.anyEntry(filepath.Join(top, name), test) {
				return true
			}
		}
	}
	return false
}

// forgetThrough has commands no longer led to the disk at path.
func (v *View) forgetThrough(path string) {
	if p := v.large.through[path]; p.layer != "" && v.running > 0 {
		v.large.abandoned[path] = p
	}
	delete(v.large.through, path)
}

// forget drops what is known about the inside of path.
func (v *View) forget(path string) {
	v.forgetThrough(path)
	if f := v.folders[path]; f != nil {
		delete(v.folders, path)
		for name := range f.entries {
			v.forget(filepath.Join(path, name))
		}
	}
}

// route is the part of the trees that a pass visits: by folder, the names in it. A name that is true is visited
// with all that is beneath it. Every visit comes down from a tree's top, so it never passes through a link.
type route map[string]map[string]bool

func (r route) add(trees []string, path string, deep bool) {
	if !disk.WithinAny(trees, path) {
		return
	}
	for ; !slices.Contains(trees, path); path, deep = filepath.Dir(path), false {
		dir, name := filepath.Dir(path), filepath.Base(path)
		if r[dir] == nil {
			r[dir] = map[string]bool{}
		}
		was, known := r[dir][name]
		r[dir][name] = was || deep
		if known {
			return
		}
	}
}

// everything returns the keys of all the maps as names to visit deeply.
func everything(known map[string]entry, planned map[string]bool, listed ...map[string]disk.Meta) map[string]bool {
	names := make(map[string]bool, len(known))
	for name := range known {
		names[name] = true
	}
	for name := range planned {
		names[name] = true
	}
	for _, listing := range listed {
		for name := range listing {
			names[name] = true
		}
	}
	return names
}

// lookUp returns what a listing says of a name in dir, or without one, what the file system does.
func lookUp(listing map[string]disk.Meta, dir, name string) disk.Meta {
	if listing != nil {
		return listing[name]
	}
	return disk.Lstat(dir + disk.Separator + name)
}
