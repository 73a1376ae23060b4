package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentls/workspace/disk"
	"agentls/workspace/sandbox/view"
	"agentls/workspace/testenv"
)

func TestUsersOwnChangeReplacesWhatIsAside(t *testing.T) {
	for name, pause := range map[string]func(*fixture){"in a turn": func(*fixture) {}, "between servers": (*fixture).restart} {
		t.Run(name, func(t *testing.T) {
			onViews(t, project, func(f *fixture) {
				f.save("build/in/old", "old\n")
				f.save("build/.cache/c", "")
				f.sh("sleep .02; echo mine | tee build/in/old build/new x.log")
				pause(f)
				f.save("build/.cache/c", "a cache inside replaces only itself")
				f.prints("sleep .02; cat build/in/old build/new", "mine\nmine\n")
				pause(f)
				f.save("build/in/theirs", "")
				got := f.sh("cat build/in/old x.log; ls build")
				if f.hinted(got, "build went back"); got.output != "old\nmine\nin\n" {
					f.Errorf("printed %q", got.output)
				}
			})
		})
	}
}

func TestAnotherThreadGetsTheUsersIgnoredFilesAndHearsOfTheRest(t *testing.T) {
	onViews(t, project, func(f *fixture) {
		f.save("build/theirs", "theirs\n")
		f.save("build/gone", "back\n")
		f.sh("echo mine | tee build/theirs build/mine; rm build/gone")
		f.nextTurn()
		f.owner = "another"
		got := f.sh("cat build/theirs build/gone build/mine")
		if f.hinted(got, "build may hold output of earlier commands"); got.output != "theirs\nback\nmine\n" {
			f.Errorf("printed %q", got.output)
		}
	})
}

func TestAcceptingWhatIsAsideWritesItOnce(t *testing.T) {
	onViews(t, project, func(f *fixture) {
		f.save("build/gone/x", "")
		f.save("build/same", "same\n")
		f.sh("rm -r build/gone; mkdir -p build/a/.git; pwd > build/a/where; ln -s a build/link; echo > build/a/.git/config; echo > x.log")
		f.restart()
		defer staysUnwritten(f, f.path("build/same"))()
		for _, want := range []int{5, 0} {
			if written, err := f.begin().WriteAside(f.Context(), f.path("build")); written != want || err != nil {
				f.Errorf("wrote %d, want %d: %v", written, want, err)
			}
		}
		if got := outside(f, f.root, "sh", "-c", "cat build/link/where; ls -A build build/a; ls"); got != f.root+"\nbuild:\na\nlink\nsame\n\nbuild/a:\nwhere\na\nbuild\nsrc" {
			f.Errorf("the disk has %q", got)
		}
		if got := f.sh("cat build/a/where"); len(got.Hints) > 0 {
			f.Errorf("hints: %q", got.Hints)
		}
	})
}

func TestADeletionStaysAsideWhenAFileTakesItsFoldersPlace(t *testing.T) {
	onViews(t, project, func(f *fixture) {
		f.save("src/old.log", "old\n")
		f.save("src/used.log", "old\n")
		f.sh("rm -r src; echo > src")
		f.sh("cat src")
		f.save("src/used.log", "newer\n")
		for name, want := range map[string]int{"src/old.log": 1, "src/used.log": 0} {
			written, err := f.session.WriteAside(f.Context(), f.path(name))
			if gone := !disk.Lstat(f.path(name)).Exists; written != want || gone != (want == 1) || gone != (err == nil) {
				f.Errorf("%s: wrote %d, and it is gone: %t: %v", name, written, gone, err)
			}
		}
	})
}

func TestADeletionBeneathAFileIsAsideAfterARestartUntilTheUserMakesIt(t *testing.T) {
	onViews(t, project, func(f *fixture) {
		for _, name := range []string{"src/deep/old.log", "src/used.log", "src/other.log"} {
			f.save(name, "old\n")
		}
		f.sh("rm -r src; echo > src")
		f.save("src/used.log", "newer\n")
		f.restart()
		f.sh("cat src")
		for name, want := range map[string]int{"src/deep/old.log": 1, "src/used.log": 0} {
			written, err := f.session.WriteAside(f.Context(), f.path(name))
			if gone := !disk.Lstat(f.path(name)).Exists; written != want || gone != (want == 1) || gone != (err == nil) {
				f.Errorf("%s: wrote %d, and it is gone: %t: %v", name, written, gone, err)
			}
		}
		if err := os.RemoveAll(f.path("src")); err != nil {
			f.Fatal(err)
		}
		f.save("src", "\n")
		f.sh("cat src")
		if f.session.IsAside(f.Context(), f.path("src/other.log")) {
			f.Error("what the user has deleted too is still aside")
		}
	})
}

func TestACommandsChangesJoinWhole(t *testing.T) {
	testenv.Lengthy(t)
	for _, c := range []struct {
		script string
		want   files
		held   []string
	}{
		{"mv a a.log", files{"a": {}, "a.log": disk.Regular("disk\n")}, nil},
		{"mkdir build; mv a build/", files{"a": {}, "build/a": disk.Regular("disk\n")}, nil},
		{"mv taken.log kept", files{"taken.log": {}, "kept": disk.Regular("theirs\n")}, nil},
		{"mv taken.log src/other.log", files{"taken.log": {}, "src/other.log": disk.Regular("theirs\n")}, nil},
		{"mv src/deep moved; rm a; echo > run.log", files{"a": {}, "src/deep": {}, "src/deep/c": {}, "moved/c": disk.Regular("c\n")}, []string{"a"}},
		{"mv a taken.log", files{"a": {}}, []string{"a"}},
		{"mkdir node_modules; mv a node_modules/", files{"a": {}}, []string{"a"}},
		{"cat a src/b > all.log; rm a; : > src/b", files{"a": {}, "src/b": disk.Regular("")}, []string{"a", "src/b"}},
		{"cp a all; truncate -s 300M all; rm a", files{"a": {}}, []string{"a"}},
		{"mv a key.pem", files{"a": {}}, []string{"a"}},
		{"mkdir .cache; echo '*' > .cache/.gitignore; rm a taken.log", files{"a": {}}, nil},
	} {
		t.Run(c.script, func(t *testing.T) {
			onViews(t, project, func(f *fixture) {
				f.policy.HiddenPaths = []string{"*.pem"}
				f.save("taken.log", "theirs\n")
				got := f.sh(c.script)
				f.changed(got, c.want)
				f.held(got, c.held...)
			}, "overlay", "walked")
		})
	}
}

func TestWhatIsAsideIsNamedOnce(t *testing.T) {
	onViews(t, project, func(f *fixture) {
		f.save("build/old", "")
		release := f.hold("rm build/old; WAIT; echo > build/new")
		f.sh("cat a")
		f.ignored(release(), "build")
	}, "overlay")
}

func TestAnEnvironmentIsAsideThoughGitDoesNotIgnoreIt(t *testing.T) {
	onBothViews(t, project, func(f *fixture) {
		got := f.sh("mkdir -p env/lib src/node_modules/x; touch env/pyvenv.cfg env/lib/m.py src/node_modules/x/i.js")
		f.changed(got, nil)
		f.ignored(got, "env", "src/node_modules")
	})
}

func TestFoldersComeBackWhereFilesDoNotImplyThem(t *testing.T) {
	onViews(t, project, func(f *fixture) {
		f.changed(f.sh("mkdir -m 700 private; mkdir plain; echo | tee private/x plain/x; chmod 750 src; rm src/deep/c; mv a t; mkdir a; mv t a/index"), files{
			"private": disk.Folder(0o700), "private/x": disk.Regular("\n"), "plain/x": disk.Regular("\n"), "src": disk.Folder(0o750),
			"src/deep/c": {}, "a": disk.Folder(0o755), "a/index": disk.Regular("disk\n"),
		})
		f.changed(f.sh("rm plain/x"), files{"plain/x": {}, "plain": disk.Folder(0o755)})
		f.restart()
		f.prints("stat -c %a private plain src src/deep a", "700\n755\n750\n755\n755\n")
	})
}

func TestWhatTheUserDidMeanwhileWins(t *testing.T) {
	onViews(t, project, func(f *fixture) {
		release := f.hold("echo more | tee -a a src/b src/deep/c; WAIT")
		must(f, os.Remove(f.path("a")))
		must(f, os.Rename(f.path("src/deep"), f.path("moved")))
		f.changed(release(), files{"src/b": disk.Regular("b\nmore\n")})
		f.prints("ls . src; cat moved/c", ".:\nmoved\nsrc\n\nsrc:\nb\nc\n")

		// No watch reports a write through another name.
		twin := filepath.Join(filepath.Dir(f.root), "twin")
		must(f, os.Link(f.path("moved/c"), twin))
		for _, text := range []string{"first\n", "second\n"} {
			must(f, os.WriteFile(twin, []byte(text), 0o644))
			if got := f.sh("echo agent >> moved/c"); len(got.Changes) > 0 || text == "second\n" {
				f.changed(got, files{"moved/c": disk.Regular(text + "agent\n")})
			}
			delete(f.draft, f.path("moved/c"))
		}
	})
}

func TestCommandsOverlapAndSeeLaterPatchesInPlace(t *testing.T) {
	onViews(t, project, func(f *fixture) {
		release := f.hold("echo early > src/b; exec 5<a; WAIT; cat <&5; cat new/x; echo late > src/deep/c")
		f.edit("a", "patched\n")
		f.edit("new/x", "x\n")
		f.prints("cat src/b; echo second > made", "early\n")
		got := release()
		if got.output != "\npatched\nx\n" {
			f.Errorf("printed %q", got.output)
		}
		f.changed(got, files{"src/deep/c": disk.Regular("late\n")})
		if f.draft[f.path("src/b")].Data != "early\n" || f.draft[f.path("made")].Data != "second\n" {
			f.Errorf("the draft is %v", f.draft)
		}
	})
}

func TestACancelledFirstCopyIsFinishedLater(t *testing.T) {
	testenv.Slow(t)
	tree := map[string]string{}
	for i := range 3000 {
		tree[fmt.Sprintf("d%d/f%d", i/10, i)] = "x\n"
	}
	f := newFixture(t, "overlay", testenv.Dir(t, tree))
	f.session = f.box.Begin(f.policy, "", f)
	f.session.Warm()
	for deadline := time.Now().Add(10 * time.Second); f.session.copied.Load() < 400 && time.Now().Before(deadline); {
		time.Sleep(100 * time.Microsecond)
	}
	f.nextTurn()
	f.changed(f.sh(`test $(cat d*/* | wc -l) = 3000`), nil)
}

func TestAnIgnoredFolderTooLargeToCopyTakesWrites(t *testing.T) {
	onBothViews(t, project, func(f *fixture) {
		f.save("build/in/x", "theirs\n")
		f.save("build/big", "")
		must(f, os.Truncate(f.path("build/big"), 3<<30)) // sparse
		defer staysUnwritten(f, f.root)()
		f.ignored(f.sh("test -s build/big; cat build/in/x > build/new; echo mine > build/in/x"), "build")
		f.restart()
		f.prints("cat build/new build/in/x; rm build/big", "theirs\nmine\n")
		must(f, f.box.Reset(f.policy.Roots))
		f.prints("cat build/in/x; ls build", "theirs\nbig\nin\n")
		f.edit("build/in/x", "patched\n")
		f.prints("cat build/in/x", "patched\n")
		if total := disk.Measure(f.Context(), f.box.cacheDir, disk.Size{Files: 1e6, Bytes: 1e9}, nil); total.Bytes > 1<<20 {
			f.Errorf("the view took %d bytes", total.Bytes)
		}
	})
}

func TestEmptyingTheCacheFolderDeletesNothing(t *testing.T) {
	onViews(t, project, func(f *fixture) {
		release := f.hold("WAIT")
		must(f, disk.RemoveAll(filepath.Join(f.session.held.slot.Dir, "mirror")))
		f.changed(release(), nil)
		if got := f.sh("cat a src/b"); !strings.HasSuffix(got.output, "disk\nb\n") {
			f.Errorf("printed %q", got.output)
		}
	})
}

func TestNothingLandsFromAFullCacheDisk(t *testing.T) {
	const variable = "AGENTLS_TEST_SMALL_DISK"
	if os.Getenv(variable) == "" {
		cmd := exec.Command(testenv.Program(t, "unshare"), "-Urm", "sh", "-c", `mount -t tmpfs -o size=1m none $`+variable+` && exec "$@"`, "sh", self(t), "-test.v", "-test.run", t.Name())
		cmd.Env = append(os.Environ(), variable+"="+testenv.Dir(t, nil))
		if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	f := newFixture(t, "mirror", testenv.Repo(t, project))
	f.box.cacheDir = filepath.Join(os.Getenv(variable), "cache")
	const fill = `{ cat /dev/zero > "$XDG_CACHE_HOME/big"; } 2>/dev/null; `
	f.held(f.sh(fill+`cat a src/b > all; rm a "$XDG_CACHE_HOME/big"`), "a", "all")
	f.held(f.sh(fill+"cp src/b copy 2>/dev/null; rm src/deep/c; "+strings.Replace(fill, "big", "more", 1)+"true"), "copy", "src/deep/c")
}

func TestWhatIsAsideStaysWithinItsLimit(t *testing.T) {
	onViews(t, project, func(f *fixture) {
		f.sh("mkdir build; head -c 100000 /dev/zero > build/x")
		view.Trim(f.Context(), f.session.held.slot.Dir, 200000)
		f.sh("test -e build/x")
		view.Trim(f.Context(), f.session.held.slot.Dir, 90000)
		f.hinted(f.sh("test ! -e build"), "build went back")
	}, "overlay")
}
