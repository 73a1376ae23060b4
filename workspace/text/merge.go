package text

import "slices"

// State says how a hunk of the agent's relates to the user's text.
type State int

const (
	// Clean hunks touch only lines that the user left alone.
	Clean State = iota
	// Conflict hunks touch lines that the user changed in another way.
	Conflict
	// Present hunks are in the user's text already.
	Present
)

// Hunk is one change of the agent's, with its lines in each of the three texts.
type Hunk struct {
	State             State
	Base, Agent, User Span
}

// Merge sets the agent's changes to a base text beside the user's. Line ends are not changes.
type Merge struct {
	Hunks             []Hunk
	base, agent, user document
	baseLines         map[string]bool // see baseHas
}

// NewMerge compares the three texts.
func NewMerge(base, agent, user string) *Merge {
	m := &Merge{base: parse(base), agent: parse(agent)}
	m.user = m.base
	var theirs []Change
	if user != base {
		m.user = parse(user)
		theirs = diff(m.base.lines, m.user.lines)
	}
	if Terminated(base) == Terminated(agent) {
		m.group(diff(m.base.lines, m.agent.lines), theirs)
	} else {
		m.group(diff(m.base.markingOpenEnd(), m.agent.markingOpenEnd()), theirs)
	}
	return m
}

// markingOpenEnd returns the lines with a last line that lacks its end made unlike any other.
func (d document) markingOpenEnd() []string {
	if Terminated(d.text) {
		return d.lines
	}
	marked := slices.Clone(d.lines)
	marked[len(marked)-1] += "\x00"
	return marked
}

// group walks both sides' changes in step, and makes a hunk of each of ours with all that it collides with.
func (m *Merge) group(ours, theirs []Change) {
	agentShift, userShift := 0, 0
	for len(ours) > 0 {
		for len(theirs) > 0 && !m.collide(ours[0], theirs[0]) && precedes(theirs[0].Old, ours[0].Old) {
			userShift, theirs = userShift+theirs[0].growth(), theirs[1:]
		}
		base, contested := ours[0].Old, false
		agentGrowth, userGrowth := ours[0].growth(), 0
		lastOurs, lastTheirs := ours[0], Change{}
		for ours = ours[1:]; ; {
			if len(theirs) > 0 && m.collide(lastOurs, theirs[0]) {
				lastTheirs, theirs, contested = theirs[0], theirs[1:], true
				base, userGrowth = base.join(lastTheirs.Old), userGrowth+lastTheirs.growth()
				continue
			}
			if !contested || len(ours) == 0 || !m.collide(ours[0], lastTheirs) {
				break
			}
			lastOurs, ours = ours[0], ours[1:]
			base, agentGrowth = base.join(lastOurs.Old), agentGrowth+lastOurs.growth()
		}
		hunk := Hunk{
			Base:  base,
			Agent: Span{base.Start + agentShift, base.End + agentShift + agentGrowth},
			User:  Span{base.Start + userShift, base.End + userShift + userGrowth},
		}
		hunk.State = m.judge(hunk, contested)
		m.Hunks = append(m.Hunks, hunk)
		agentShift, userShift = agentShift+agentGrowth, userShift+userGrowth
	}
}

func (c Change) growth() int { return c.New.Len() - c.Old.Len() }

func (s Span) join(other Span) Span { return Span{min(s.Start, other.Start), max(s.End, other.End)} }

func precedes(a, b Span) bool { return a.End <= b.Start }

// collide reports whether the two changes cannot both be made without a choice.
func (m *Merge) collide(ours, theirs Change) bool {
	a, b := ours.Old, theirs.Old
	if a == b || a.Start < b.End && b.Start < a.End {
		return true
	}
	if a.Len() > 0 || a.Start != b.Start && a.Start != b.End {
		return false
	}
	// An insertion beside the user's change may be part of it already, and must not land twice.
	inserted, typed := m.agent.lines[ours.New.Start:ours.New.End], m.user.lines[theirs.New.Start:theirs.New.End]
	if extra := len(typed) - len(inserted); extra >= 0 && (slices.Equal(typed[:len(inserted)], inserted) || slices.Equal(typed[extra:], inserted)) {
		return true
	}
	return m.echoes(inserted, theirs)
}

func (m *Merge) judge(h Hunk, contested bool) State {
	alike := slices.Equal(m.agent.lines[h.Agent.Start:h.Agent.End], m.user.lines[h.User.Start:h.User.End])
	switch {
	case alike && (contested || Terminated(m.agent.text) == Terminated(m.user.text)):
		return Present
	case contested:
		return Conflict
	}
	return Clean
}

// Pick chooses hunks.
type Pick func(Hunk) bool

// UserWith returns the user's text with the agent's lines for the picked hunks.
func (m *Merge) UserWith(pick Pick) string {
	return m.mix(m.user, m.agent, pick, func(h Hunk) Change { return Change{h.User, h.Agent} })
}

// UserWithout returns the user's text with the base's lines for the picked hunks.
func (m *Merge) UserWithout(pick Pick) string {
	return m.mix(m.user, m.base, pick, func(h Hunk) Change { return Change{h.User, h.Base} })
}

// BaseWith returns the base with the agent's lines for the picked hunks.
func (m *Merge) BaseWith(pick Pick) string {
	return m.mix(m.base, m.agent, pick, func(h Hunk) Change { return Change{h.Base, h.Agent} })
}

// AgentWithout returns the agent's text with the base's lines for the picked hunks.
func (m *Merge) AgentWithout(pick Pick) string {
	return m.mix(m.agent, m.base, pick, func(h Hunk) Change { return Change{h.Agent, h.Base} })
}

func (m *Merge) mix(into, from document, pick Pick, spans func(Hunk) Change) string {
	var changes []Change
	finalEnd := Terminated(into.text)
	for i, hunk := range m.Hunks {
		if !pick(hunk) {
			continue
		}
		changes = append(changes, spans(hunk))
		if i == len(m.Hunks)-1 && Terminated(m.base.text) != Terminated(m.agent.text) {
			finalEnd = Terminated(from.text)
		}
	}
	if changes == nil {
		return into.text
	}
	return into.splice(from, changes, EndingOf(into.text), finalEnd)
}

// Texts returns a hunk's lines in the user's text and in the agent's.
func (m *Merge) Texts(h Hunk) (user, agent string) {
	return m.user.slice(h.User), m.agent.slice(h.Agent)
}

// Touches reports whether a hunk stands on any of these lines of the user's text.
func (m *Merge) Touches(h Hunk, lines Span) bool {
	if h.User.Len() > 0 {
		return h.User.Start < lines.End && lines.Start < h.User.End
	}
	// An editor shows an insertion on the line after it, or at the very end on the line before.
	shown := max(0, min(h.User.Start, len(m.user.lines)-1))
	return shown < lines.End && lines.Start <= h.User.Start
}

// All reports whether every hunk is in this state.
func (m *Merge) All(state State) bool {
	return !slices.ContainsFunc(m.Hunks, func(h Hunk) bool { return h.State != state })
}

// Has reports whether a hunk is in this state.
func (m *Merge) Has(state State) bool { return slices.ContainsFunc(m.Hunks, In(state)) }

// In picks the hunks in one state.
func In(state State) Pick { return func(h Hunk) bool { return h.State == state } }
