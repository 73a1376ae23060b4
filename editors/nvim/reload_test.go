package nvim

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"agentls/editors/editortest"
	"agentls/workspace/testenv"
)

var reloads = flag.Int("reloads", 8, "how many files are read anew just as their edits arrive, in each way")

// reload is a patch for the lines before, which meets the lines after. The two differ at the top.
type reload struct {
	name, ending, finalEnd     string
	before, after, patch, want []string
}

func newReload(seed int) reload {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	count := 0
	lines := func(n int) (lines []string) {
		for range n {
			count++
			lines = append(lines, fmt.Sprint(strings.Repeat([]string{"a", "é", "中", "😀"}[random.IntN(4)], random.IntN(4)), count))
		}
		return lines
	}
	r := reload{name: fmt.Sprint(seed, ".txt"), ending: []string{"\n", "\n", "\r\n"}[random.IntN(3)]}
	r.finalEnd = strings.Repeat(r.ending, min(1, random.IntN(6)))
	gone, come, shared := lines(1+random.IntN(4)), lines(random.IntN(3)*random.IntN(3)), lines(2+random.IntN(6))
	r.before, r.after, r.want = slices.Concat(gone, shared), slices.Concat(come, shared), slices.Concat(come, shared[:1])
	r.patch = []string{"*** Update File: " + r.name}
	if seed%8 == 0 { // the reload does what the patch does
		r.after, r.want, r.patch = r.before[1:], r.before[1:], append(r.patch, "-"+gone[0])
		return r
	}
	r.patch = append(r.patch, " "+shared[0])
	surelyChanged := random.IntN(len(shared) - 1)
	for i, old := range shared[1:] {
		added := lines(2)
		becomes := [][]string{{}, added[:1], added, {old + added[0]}, {old, added[0]}, {old, "", added[0]}}[random.IntN(6)]
		if i != surelyChanged && random.IntN(2) == 0 {
			becomes = []string{old}
		}
		r.patch, r.want = append(r.patch, "-"+old), append(r.want, becomes...)
		for _, line := range becomes {
			r.patch = append(r.patch, "+"+line)
		}
	}
	return r
}

func (r reload) file(lines []string) string { return strings.Join(lines, r.ending) + r.finalEnd }

// No version guards an edit to a closed file, and after :edit! Neovim counts from 0 again.
func TestAnEditThatMeetsOtherLinesLandsOnceAndLeavesNothingElse(t *testing.T) {
	ways := map[string]func(*neovim, *editortest.Project, reload){
		"unsaved lines are dropped": func(n *neovim, p *editortest.Project, r reload) {
			testenv.Write(n.T, p.Path(r.name), r.file(r.after))
			n.lua("vim.cmd('silent hide edit ' .. ...)", r.name)
			n.is("true", "vim.lsp.buf_is_attached(0, server().id)")
			n.lua("vim.api.nvim_buf_set_lines(0, 0, -1, true, ...)", r.before)
			n.beforeTheEdit("vim.cmd('silent edit!')")
		},
		"a closed file changes": func(n *neovim, p *editortest.Project, r reload) {
			testenv.Write(n.T, p.Path(r.name), r.file(r.before))
			testenv.Write(n.T, p.Path("next"), r.file(r.after))
			n.lua("server().handlers['agentls/diagnostics'] = function() return {} end") // the plugin would open the file for that
			n.beforeTheEdit(fmt.Sprintf("vim.uv.fs_copyfile('next', %q)", r.name))
		},
	}
	for way, prepare := range ways {
		for _, editor := range []string{"stock", "plugin"} {
			t.Run(editor+"/"+way, func(t *testing.T) {
				var steps []step
				for seed := range *reloads {
					steps = append(steps, patch(newReload(seed).patch...), done)
				}
				p := editortest.New(t, files{"first.txt": ""}, steps...)
				n := either(editor, p, "--cmd", "set cmdheight=20 nomore", "first.txt")
				for seed := range *reloads {
					r := newReload(seed)
					prepare(n, p, r)
					n.run("completed", "agentls.ask", map[string]any{"prompt": "Change it.", "wait": true})
					if got, want := n.lua("text(buffer(...))", r.name), strings.Join(r.want, "\n"); got != want {
						t.Errorf("%s went from %q to %q, and is now %q, want %q", r.name, r.file(r.before), r.file(r.after), got, want)
					}
				}
			})
		}
	}
}

func TestAnEditToAChangedFileThatNeovimNeverReportsIsNamed(t *testing.T) {
	p := editortest.New(t, files{"first.txt": "", "notes": "one\nold\n"}, patch("*** Update File: notes", "-old", "+new"), done)
	n := stock(p, "--cmd", "set cmdheight=20", "first.txt")
	n.beforeTheEdit("vim.fn.writefile({ 'zero', 'one', 'old' }, 'notes')")
	n.run("completed", "agentls.ask", map[string]any{"prompt": "Change it.", "wait": true})
	n.Sees("notes waits", "right place")
	p.Saved("notes", "zero\none\nold\n")
}

func TestAFormattedHunkDoesNotHideAMisplacedOne(t *testing.T) {
	p := editortest.New(t, files{"first.txt": "", "notes": "a\n1\n2\n3\nb\n"}, patch("*** Update File: notes", "-a", "+A  ", " 1", " 2", " 3", "-b", "+B"), done)
	n := stock(p, "--cmd", "set cmdheight=20", "--cmd", `autocmd BufWritePre * %s/ *$//e`, "first.txt")
	n.saveBeforeTheAnswer()
	n.beforeTheEdit("vim.fn.writefile({ 'a', '1', '2', 'mine', '3', 'b' }, 'notes')")
	n.run("completed", "agentls.ask", map[string]any{"prompt": "Change it.", "wait": true})
	n.Sees("notes waits", "right place")
}

func TestAWriteOfBlankLinesIsNotTakenForAFormatter(t *testing.T) {
	for name, hunk := range map[string][]string{"a blank line goes": {" )", "-", " end"}, "a call comes": {" )", "+g()"}} {
		t.Run(name, func(t *testing.T) {
			p := editortest.New(t, files{"first.txt": "", "notes": "f(\na,\n)\n\nend\n"}, patch(append([]string{"*** Update File: notes"}, hunk...)...), done)
			n := stock(p, "--cmd", "set cmdheight=20", "first.txt")
			n.saveBeforeTheAnswer()
			n.beforeTheEdit("vim.fn.writefile({ '', 'f(', 'a,', ')', '', 'end' }, 'notes')")
			n.run("completed", "agentls.ask", map[string]any{"prompt": "Change it.", "wait": true})
			n.Sees("notes waits", "right place")
		})
	}
}

func TestAFileIsCreatedInABufferWithNoFinalLineEnd(t *testing.T) {
	p := editortest.New(t, files{"first.txt": ""}, patch("*** Add File: new.txt", "+hello"), done)
	n := plugged(p, "vim.cmd('autocmd FileType text setlocal noeol')", "first.txt")
	n.keys(":Agent Go.<CR>")
	p.Saved("new.txt", "hello\n")
}

func TestAnUnreportedEditThatIsSavedWithAFormatterAtOnceHasLanded(t *testing.T) {
	p := editortest.New(t, files{"first.txt": "", "notes": "one\nold\n"}, patch("*** Update File: notes", "-old", "+new  "), done)
	n := stock(p, "--cmd", "set cmdheight=20", "--cmd", `autocmd BufWritePre * %s/ *$//e`, "first.txt")
	n.saveBeforeTheAnswer()
	n.run("completed", "agentls.ask", map[string]any{"prompt": "Change it.", "wait": true})
	p.Saved("notes", "one\nnew\n")
	n.run("done", "agentls.undo", map[string]any{})
	n.lua("vim.cmd('silent checktime | silent wall')")
	p.Saved("notes", "one\nold\n")
}

func (n *neovim) saveBeforeTheAnswer() {
	n.T.Helper()
	n.lua(`server().handlers['workspace/applyEdit'] = function(...)
		local answer = vim.lsp.handlers['workspace/applyEdit'](...)
		vim.cmd('silent wall')
		return answer
	end`)
}
