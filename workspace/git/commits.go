package git

import (
	"bufio"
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

// TooLarge stands for the content of a committed file that is too large to be text.
const TooLarge = "\x00"

// version is what a commit holds at a path.
type version struct{ path, mode, object string }

// EachCommitted calls found for each file that a commit on any branch has changed since that file's time, with what the
// newest such commit holds. Permissions are left out.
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
		if v.mode == "120000" {
			file = disk.Link(file.Data)
		}
		found(v.path, file)
	}
	return errors.Join(err, out.Close(), cat.Wait())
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
			versions, seen[path] = append(versions, version{path, words[1], words[3]}), true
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
	size, _ := strconv.Atoi(words[2])
	if size > text.MaxSize {
		_, err = answers.Discard(size + 1)
		return disk.Regular(TooLarge), err
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(answers, data)
	return disk.Regular(string(data[:size])), err
}
