package lsp_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"agentls/agent/model/modeltest"
	"agentls/lsp/api"
	"agentls/workspace/delivery"
)

var (
	attemptNumber = regexp.MustCompile(`you are attempt (\d) of`)
	choreOf       = regexp.MustCompile(`chore (\S+) (k\d) (a\d+)`)
)

// race makes a turn one of several attempts. The first has the turn's moves, with the user's, and the others its
// model's moves at other lines. Every other race has a check, which the first to add a word passes.
func (s *simulation) race(m move, job *task, args *api.Arguments) {
	args.Attempts = 2 + m.Line%2
	if m.File%2 == 0 {
		args.Check = "grep -aq 'a[0-9]' *.txt"
	}
	for n := range args.Attempts {
		attempt := &task{isAttempt: true}
		for _, step := range job.moves {
			if step.Line += n; n == 0 || slices.Contains(modelMoves, step.Kind) {
				attempt.moves = append(attempt.moves, step)
			}
		}
		job.attempts = append(job.attempts, attempt)
	}
}

// attemptOf returns the task of the attempt that makes a request, or else job.
func attemptOf(job *task, prompt string, request *modeltest.Request) *task {
	_, since, _ := strings.Cut(request.Text(), prompt)
	if match := attemptNumber.FindStringSubmatch(since); match != nil && job.attempts != nil {
		n, _ := strconv.Atoi(match[1])
		return job.attempts[n-1]
	}
	return job
}

// afterRace checks that no attempt but a winner has reached the user, and returns the words that must have.
func (s *simulation) afterRace(job *task, result api.Result) (written []string) {
	s.mu.Lock()
	s.races[result.Thread] = job.attempts
	delete(s.sent, result.Thread)
	s.mu.Unlock()
	winner := slices.IndexFunc(result.Attempts, func(a api.Attempt) bool { return a.Picked })
	if winner >= 0 {
		job.attempts[winner].wasPicked = true
	}
	return s.onlyOf(job.attempts, winner)
}

func (s *simulation) onlyOf(attempts []*task, picked int) (written []string) {
	s.expect("after a race or a pick", func() string {
		now := s.userWords()
		misplaced := strings.Contains(strings.Join(s.Seen().Messages, ""), delivery.ErrMisplaced.Error()) // which the user is asked to mend
		s.mu.Lock()
		defer s.mu.Unlock()
		for i, attempt := range attempts {
			if i == picked {
				written = attempt.written
			} else if at := slices.IndexFunc(attempt.written, func(word string) bool { return slices.Contains(now, word) }); at >= 0 && !misplaced {
				return fmt.Sprintf("%s is from attempt %d, and %d is picked", attempt.written[at], i+1, picked+1)
			}
		}
		return ""
	})
	return written
}

func (s *simulation) pick(m move, args api.Arguments) {
	s.mu.Lock()
	attempts := s.races[args.Thread]
	delete(s.sent, args.Thread)
	s.unsteady, s.atEdit = false, nil
	s.mu.Unlock()
	if attempts == nil {
		return
	}
	var result api.Reviewed
	args.Attempt = 1 + m.Line%len(attempts)
	attempt := attempts[args.Attempt-1]
	if s.Process != nil && m.Line%2 == 0 { // the user then picks again
		s.killSoon(move{Other: m.Line / 2}, args.Thread)
		_ = s.Command(api.Pick, args, nil)
		s.revive()
	}
	if err := s.Command(api.Pick, args, &result); err != nil {
		if !strings.Contains(err.Error(), "only until the next turn") && !strings.Contains(err.Error(), "was undone") {
			s.t.Errorf("pick: %v", err)
		}
		return
	}
	if result.Attempts[args.Attempt-1].Picked {
		if written := s.onlyOf(attempts, args.Attempt-1); !attempt.wasPicked {
			s.wantLandedOrProposed("after a pick", args.Thread, written)
		}
		attempt.wasPicked = true
	}
}

// delegating gives two delegates a line each to add, in one file or two.
func (s *simulation) delegating(m move, word string) []modeltest.Call {
	chore := func(file, line int, word string) modeltest.Call {
		return modeltest.Call{Name: "delegate", Arguments: fields{"task": fmt.Sprintf("chore %s k%d %s", choreFile(file), line%4, word)}}
	}
	return []modeltest.Call{chore(m.File, m.Line, word), chore(m.File+m.Other%2, m.Line+m.Other/2, s.word("a"))}
}

// choreFile picks among the files that have k lines.
func choreFile(n int) string { return simulatedFiles[n%3] }

// doChore is a delegate's model.
func doChore(request *modeltest.Request) (step modeltest.Step, isDelegate bool) {
	chore := choreOf.FindStringSubmatch(request.Text())
	if chore == nil {
		return step, false
	} else if outputs := request.Outputs(); len(outputs) > 0 {
		return modeltest.Step{Text: outputs[0]}, true
	}
	return modeltest.Step{Patch: fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n %s\n+%s\n*** End Patch", chore[1], chore[2], chore[3])}, true
}
