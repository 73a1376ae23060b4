package git

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentls/workspace/disk"
)

// Where an entry of the index holds what, as gitformat-index(5) has it.
const (
	indexHeader                              = 12
	atCtime, atMtime, atInode, atSize, atSum = 0, 8, 20, 36, 40
	extendedFlag                             = 0x4000
)

// indexFile is the bytes of an index, and the hash that names its objects and ends it.
type indexFile struct {
	data []byte
	hash hash.Hash
}

func readIndexFile(gitDir string) (indexFile, error) {
	data, err := os.ReadFile(filepath.Join(gitDir, "index"))
	if strings.Contains(disk.ReadOrMissing(filepath.Join(commonDir(gitDir), "config")).Data, "objectformat = sha256") {
		return indexFile{data, sha256.New()}, err
	}
	return indexFile{data, sha1.New()}, err
}

func (f indexFile) word(at int) uint32 { return binary.BigEndian.Uint32(f.data[at:]) }

func (f indexFile) object(entry int) string {
	return hex.EncodeToString(f.data[entry+atSum:][:f.hash.Size()])
}

// describes reports whether an entry was made from a regular file with this size and time.
func (f indexFile) describes(entry int, m disk.Meta) bool {
	return m.IsRegular() && uint32(m.Size) == f.word(entry+atSize) && uint32(m.Mtime/1e9) == f.word(entry+atMtime) && uint32(m.Mtime%1e9) == f.word(entry+atMtime+4)
}

// each calls visit with the place and name of each entry, and reports whether all could be read.
func (f indexFile) each(visit func(entry int, name string)) bool {
	index, end := f.data, len(f.data)-f.hash.Size()
	if end < indexHeader || string(index[:4]) != "DIRC" || f.word(4) > 4 {
		return false
	}
	var name []byte
	for entry, left := indexHeader, f.word(8); left > 0; left-- {
		at := entry + atSum + f.hash.Size() + 2
		if at+4 > len(index) {
			return false
		}
		if binary.BigEndian.Uint16(index[at-2:])&extendedFlag != 0 {
			at += 2
		}
		dropped := len(name)
		if f.word(4) == 4 { // which shortens the last name
			for dropped = int(index[at] & 0x7f); index[at] >= 0x80 && at < end && dropped <= len(name); at++ {
				dropped = (dropped+1)<<7 | int(index[at+1]&0x7f)
			}
			at++
		}
		length := bytes.IndexByte(index[at:], 0)
		if length < 0 || dropped > len(name) {
			return false
		}
		name = append(name[:len(name)-dropped], index[at:at+length]...)
		visit(entry, string(name))
		at += length + 1
		if f.word(4) == 4 {
			entry = at
		} else {
			entry += (at - entry + 7) &^ 7
		}
	}
	return true
}

// trackedNames returns the sorted names in the index of top. Reading the file spares a command the start of git.
func trackedNames(top string) ([]string, error) {
	type listed struct {
		names []string
		err   error
	}
	found := remembered(&indexed, top, func(r *repository) (l listed, sources []string) {
		sources = []string{filepath.Join(r.gitDir, "index")}
		index, err := readIndexFile(r.gitDir)
		split := slices.ContainsFunc(disk.List(r.gitDir), func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), "sharedindex.") })
		if disk.IsMissing(err) || !split && index.each(func(_ int, name string) { l.names = append(l.names, name) }) {
			return l, sources
		}
		names, err := output(command(r.gitDir, top, "ls-files", "-z"), "")
		return listed{strings.FieldsFunc(names, func(r rune) bool { return r == 0 }), err}, sources
	})
	return found.names, found.err
}

// markChanged alters an index for a copy of the working tree at top, where git can go only by each file's size and
// whole second. An edit that the user's git notices by the rest of the file's status gets the size 0, which has
// git read the file.
func (f indexFile) markChanged(top string) {
	marked := false
	f.each(func(entry int, name string) {
		m, fraction := disk.Lstat(filepath.Join(top, name)), f.word(entry+atMtime+4)
		if disk.HasChangeTimes && m.IsRegular() && uint32(m.Size) == f.word(entry+atSize) && uint32(m.Mtime/1e9) == f.word(entry+atMtime) &&
			(fraction != 0 && uint32(m.Mtime%1e9) != fraction || uint32(m.Ctime/1e9) != f.word(entry+atCtime) || uint32(m.Inode) != f.word(entry+atInode)) {
			clear(f.data[entry+atSize : entry+atSum])
			marked = true
		}
	})
	if end := len(f.data) - f.hash.Size(); marked {
		f.hash.Write(f.data[:end])
		copy(f.data[end:], f.hash.Sum(nil))
	}
}
