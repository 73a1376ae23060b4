package lsp_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"agentls/lsp/lsptest"
	"agentls/workspace/testenv"
)

var (
	histories = flag.Int("histories", 150, "how many histories the simulation plays")
	shrinks   = flag.Bool("shrink", true, "shorten the first history that fails")
	firstSeed = flag.Int("seed", 1, "the seed of the first history")
)

// history is a whole script. Its numbers are taken modulo what there is to choose from, so any part can be left out.
type history struct {
	Editor, View, Wire         string
	Plugin, Review, Unreported bool
	Killed                     bool // the server is a process, and is killed in turns and picks
	Moves                      []move
}

type move struct {
	Kind              string
	File, Line, Other int
	During            []move // what the model and the user do in a turn
}

func (h history) String() string {
	var s strings.Builder
	fmt.Fprintf(&s, "%s on the %s, over %s, plugin %t, review %t, unreported %t, killed %t\n", h.Editor, h.View, h.Wire, h.Plugin, h.Review, h.Unreported, h.Killed)
	for _, m := range h.Moves {
		fmt.Fprintf(&s, "  %s %d %d %d\n", m.Kind, m.File, m.Line, m.Other)
		for _, d := range m.During {
			fmt.Fprintf(&s, "    %s %d %d %d\n", d.Kind, d.File, d.Line, d.Other)
		}
	}
	return s.String()
}

// The kinds of move, each as often as it should come.
var (
	userMoves  = strings.Fields("type type type type append append append save save open close outside rules")
	modelMoves = strings.Fields("insert insert insert change change remove sed sed broken move delete create selection overlap cut watch slow delegate")
	otherMoves = strings.Fields("ask ask ask ask ask ask ask both attempts attempts pick accept accept discard revert undo undo compact restart")
	turnFaults = strings.Fields("race race race race cancel cancel fail steer drop reload reload keeptyping")
)

func generate(seed int) history {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	focus := random.IntN(len(simulatedFiles)) // collisions are what matter, so most moves meet in one file
	pick := func(kinds ...[]string) move {
		from := kinds[random.IntN(len(kinds))]
		return move{Kind: from[random.IntN(len(from))], File: focus + random.IntN(3)/2*random.IntN(8), Line: random.IntN(60), Other: random.IntN(60)}
	}
	h := history{
		Editor: lsptest.Profiles[seed%len(lsptest.Profiles)].Name, View: []string{"overlay", "mirror"}[random.IntN(2)],
		Wire:   []string{"responses", "chat", "messages"}[seed%3],
		Plugin: random.IntN(3) == 0, Review: random.IntN(4) == 0, Unreported: random.IntN(8) == 0, Killed: seed%5 == 0,
	}
	for range 5 + random.IntN(16) {
		m := pick(userMoves, userMoves, otherMoves, otherMoves, otherMoves, otherMoves, reviewMoves, reviewMoves)
		if m.Kind == "ask" || m.Kind == "both" || m.Kind == "attempts" {
			for range 1 + random.IntN(5) {
				m.During = append(m.During, pick(modelMoves, modelMoves, modelMoves, modelMoves, userMoves, userMoves, turnFaults))
			}
		}
		if h.Killed && m.Kind != "both" && len(m.During) > 0 && m.Line%3 > 0 {
			m.During = slices.Insert(m.During, m.Other%(len(m.During)+1), move{Kind: "kill", Other: m.Line})
		}
		h.Moves = append(h.Moves, m)
		for range 1 + random.IntN(3) {
			if m.Kind == "attempts" {
				h.Moves = append(h.Moves, pick(userMoves, reviewMoves, []string{"restart", "accept", "discard"}), move{Kind: "pick", Line: random.IntN(60), Other: m.Other})
			}
		}
	}
	return h
}

// TestSimulation plays random histories against the real server, and checks the promises after each move.
func TestSimulation(t *testing.T) {
	count := *histories
	if testing.Short() {
		count = min(count, testenv.Rounds(24))
	}
	seeds := make(chan int, count)
	for i := range count {
		seeds <- *firstSeed + i
	}
	close(seeds)
	var players sync.WaitGroup
	var shrinking sync.Once
	for range 24 { // most of a history's time is spent waiting for an editor that is slow on purpose
		players.Go(func() {
			for seed := range seeds {
				if faults := try(t, generate(seed)); faults != nil {
					t.Errorf("-seed %d -histories 1: %s", seed, faults[0])
					if !*shrinks {
						t.Log(generate(seed))
						continue
					}
					shrinking.Do(func() {
						short, faults := shrink(t, generate(seed), faults)
						t.Errorf("seed %d shrinks to %v%s", seed, short, strings.Join(faults, "\n"))
					})
					return
				}
			}
		})
	}
	players.Wait()
}

// shrink leaves out moves for as long as the history still fails.
func shrink(t *testing.T, h history, faults []string) (history, []string) {
	fails := func(moves []move) bool {
		shorter := h
		shorter.Moves = moves
		found := try(t, shorter)
		if found != nil {
			h, faults = shorter, found
		}
		return found != nil
	}
	for i := range slices.Backward(h.Moves) {
		if fails(slices.Delete(slices.Clone(h.Moves), i, i+1)) {
			continue
		}
		for j := range slices.Backward(h.Moves[i].During) {
			moves := slices.Clone(h.Moves)
			moves[i].During = slices.Delete(slices.Clone(moves[i].During), j, j+1)
			fails(moves)
		}
	}
	return h, faults
}

// trial stands in for a test, so that a history can fail without failing it.
type trial struct {
	testing.TB
	mu       sync.Mutex
	faults   []string
	cleanups []func()
}

func try(t *testing.T, h history) []string {
	run := &trial{TB: t}
	var done sync.WaitGroup
	done.Go(func() { simulate(run, h) })
	done.Wait()
	for _, cleanup := range slices.Backward(run.cleanups) {
		cleanup()
	}
	return run.faults
}

func (r *trial) Errorf(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults = append(r.faults, fmt.Sprintf(format, args...))
}

func (r *trial) Error(args ...any)                 { r.Errorf("%s", fmt.Sprint(args...)) }
func (r *trial) Fatalf(format string, args ...any) { r.Errorf(format, args...); runtime.Goexit() }
func (r *trial) Fatal(args ...any)                 { r.Fatalf("%s", fmt.Sprint(args...)) }
func (r *trial) Cleanup(f func())                  { r.cleanups = append(r.cleanups, f) }

func (r *trial) Failed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.faults != nil
}

func (r *trial) TempDir() string {
	dir, err := os.MkdirTemp("", "simulation")
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
