//go:build unix

package view

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"agentls/workspace/contents"
	"agentls/workspace/disk"
)

// race is a view of one file, in which a command is running. The hooks of a Fill say when others write.
type race struct {
	*View
	t     *testing.T
	store *contents.Store
	path  string
	noted []string
}

func startRace(t *testing.T) *race {
	root, own := disk.ResolveOrKeep(t.TempDir()), t.TempDir()
	r := &race{View: Open(filepath.Join(own, "view"), own, Layout{Roots: []string{root}}), t: t, store: contents.New(t.TempDir()), path: filepath.Join(root, "a.txt")}
	t.Cleanup(func() { r.Close(); r.must(r.store.Close()) })
	r.put(r.path, "old\n")
	r.fill(Wanted{})
	t.Cleanup(r.Enter())
	return r
}

func (r *race) must(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *race) put(path, content string) { r.must(os.WriteFile(path, []byte(content), 0o644)) }

func (r *race) unsaved(content string) map[string]contents.Ref {
	ref, err := r.store.Put(disk.Regular(content))
	r.must(err)
	return map[string]contents.Ref{r.path: ref}
}

func (r *race) fill(w Wanted) {
	hook := w.Replaced
	w.Contents, w.Replaced = r.store, func(path, before, after string) {
		if r.noted = append(r.noted, after); hook != nil {
			hook(path, before, after)
		}
	}
	if w.Yield == nil {
		w.Yield = func() {}
	}
	r.must(r.Fill(r.t.Context(), w))
}

// wantTypingSafe has the command write a text without the typing. If that counts as an edit of the typed text, it
// deletes the typing, and only a note of that holds it back.
func (r *race) wantTypingSafe(typed string) {
	r.put(r.place(r.path), "old formatted\n")
	writes := r.Collect(r.t.Context(), r.store, func(string) error { return nil }, true)
	base, err := r.store.Load(writes.Bases[r.path])
	r.must(err)
	if len(writes.Files)+len(writes.Dropped) == 0 || base.Data == typed && !slices.Contains(r.noted, typed) {
		r.t.Errorf("the write has the base %q, and the notes are %q", base.Data, r.noted)
	}
}

func TestAWriteBesideAFillNeverHidesTheUsersEdit(t *testing.T) {
	const typed = "old\ntyped\n"
	for name, play := range map[string]func(*race){
		"before the first unsaved text": func(r *race) {
			r.put(r.place(r.path), "")
			r.fill(Wanted{Draft: r.unsaved(typed)})
		},
		"before more unsaved text": func(r *race) {
			r.fill(Wanted{Draft: r.unsaved("old\nt\n")})
			r.put(r.place(r.path), "")
			r.fill(Wanted{Draft: r.unsaved(typed)})
		},
		"between the look at the copy and its reading": func(r *race) {
			r.put(r.path, typed)
			r.fill(Wanted{Secret: func(string) bool { r.put(r.place(r.path), ""); return false }})
		},
		"a save between its reading and its copying": func(r *race) {
			r.put(r.path, "old\nt\n")
			r.fill(Wanted{Replaced: func(_, _, after string) {
				if after != typed {
					r.put(r.path, typed)
				}
			}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := startRace(t)
			play(r)
			r.wantTypingSafe(typed)
		})
	}
}
