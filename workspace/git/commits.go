package git

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"agentls/workspace/disk"
	"agentls/workspace/text"
)

// version is what a commit holds at a path.
type version struct{ path, name, mode, object string }

func (v version) withMode(file disk.File) disk.File {
	switch v.mode {
	case "120000":
		return disk.Link(file.Data)
	case "100755":
		file.Mode = 0o755
	case "100644":
		file.Mode = 0o644
	}
	return file
}

// EachCommitted calls found for each file that a commit on any branch has changed since that file's time, with what the
// newest such commit holds. A file that is too large to be text is a stand-in.
func EachCommitted(top string, since map[string]time.Time, found func(path string, committed disk.File)) error {
	earliest := time.Now()
	for _, t := range since {
		if t.Before(earliest) {
			earliest = t
		}
	}
	dir := DirOf(top)
	listed, err := command(dir, top, "log", "--branches", "HEAD", fmt.Sprintf("--since=@%d +0000", earliest.Unix()-1), "--format=%ct",
		"--raw", "-z", "--root", "--no-abbrev", "--no-renames", "--no-relative", "--no-show-signature", "--no-color", "--").Output()
	if err != nil {
		return err
	}
	versions := newestChanges(top, string(listed), since)
	if len(versions) > 0 {
		versions = takeFromDisk(top, versions, found)
	}
	if len(versions) == 0 {
		return nil
	}
	var objects strings.Builder
	for _, v := range versions {
		objects.WriteString(v.object + "\n")
	}
	cat := command(dir, top, "cat-file", "--batch")
	cat.Stdin = strings.NewReader(objects.String())
	out, err := cat.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cat.Start(); err != nil {
		return err
	}
	answers := bufio.NewReader(out)
	for _, v := range versions {
		var file disk.File
		if file, err = readObject(answers); err != nil {
			break
		}
		found(v.path, v.withMode(file))
	}
	return errors.Join(err, out.Close(), cat.Wait())
}

// takeFromDisk calls found for the versions that the index knows to be on the disk, and returns the rest. A commit may
// hold a file in another form, as with LFS, and to turn that back git would run a program.
func takeFromDisk(top string, versions []version, found func(path string, committed disk.File)) (rest []version) {
	index, _ := readIndexFile(DirOf(top)) // without one, all are left
	entries := map[string]int{}
	for _, v := range versions {
		entries[v.name] = 0
	}
	index.each(func(entry int, name string) {
		if _, wanted := entries[name]; wanted {
			entries[name] = entry
		}
	})
	for _, v := range versions {
		if entry := entries[v.name]; entry > 0 && index.object(entry) == v.object {
			if file, err := disk.Peek(v.path); err == nil && index.describes(entry, disk.Lstat(v.path)) {
				found(v.path, v.withMode(file))
				continue
			}
		}
		rest = append(rest, v)
	}
	return rest
}

// newestChanges reads a log of times, each followed by pairs of ":MODE MODE OLD NEW STATUS" and a name.
func newestChanges(top, log string, since map[string]time.Time) (versions []version) {
	var committed int64
	seen := map[string]bool{}
	for fields := strings.Split(log, "\x00"); len(fields) > 1; fields = fields[1:] {
		words := strings.Fields(fields[0])
		if len(words) != 5 {
			committed, _ = strconv.ParseInt(strings.TrimSpace(fields[0]), 10, 64)
			continue
		}
		fields = fields[1:]
		path := filepath.Join(top, filepath.FromSlash(fields[0]))
		if t, wanted := since[path]; wanted && !seen[path] && committed >= t.Unix() {
			versions, seen[path] = append(versions, version{path, fields[0], words[1], words[3]}), true
		}
	}
	return versions
}

// readObject reads one answer of cat-file. A deleted file's object is all zeros, and so missing.
func readObject(answers *bufio.Reader) (disk.File, error) {
	line, err := answers.ReadString('\n')
	words := strings.Fields(line)
	if err != nil || len(words) != 3 {
		return disk.File{}, err
	}
	size, _ := strconv.ParseInt(words[2], 10, 64)
	if size > text.MaxSize {
		hash := sha256.New()
		if _, err = io.CopyN(hash, answers, size); err == nil {
			_, err = answers.Discard(1)
		}
		return disk.StandIn(0o644, size, [sha256.Size]byte(hash.Sum(nil))), err
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(answers, data)
	return disk.Regular(string(data[:size])), err
}
