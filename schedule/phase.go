package schedule

import (
	"fmt"
	"slices"
)

// Phase names a part of a tick.
type Phase string

// The phases that every schedule has, in order. They mean only that order.
const (
	Load       Phase = "Load"
	PostLoad   Phase = "PostLoad"
	PreUpdate  Phase = "PreUpdate"
	Update     Phase = "Update"
	Validate   Phase = "Validate"
	PostUpdate Phase = "PostUpdate"
	PreStore   Phase = "PreStore"
	Store      Phase = "Store"
	// Draw, like any phase added after it, is no part of a tick. It runs only
	// through [Schedule.RunPhase].
	Draw Phase = "Draw"
)

type phase struct {
	name Phase
	// depth is 0 for a standard phase, and one more than that of the phase that a
	// custom one was added after.
	depth int
}

func standardPhases() (phases []phase) {
	for _, name := range []Phase{Load, PostLoad, PreUpdate, Update, Validate, PostUpdate, PreStore, Store, Draw} {
		phases = append(phases, phase{name: name})
	}
	return phases
}

func (s *Schedule) position(name Phase) int {
	return slices.IndexFunc(s.phases, func(p phase) bool { return p.name == name })
}

func (s *Schedule) mustHave(name Phase) int {
	at := s.position(name)
	if at < 0 {
		panic(fmt.Sprintf("schedule: there is no phase %q; add it first with AddPhase", name))
	}
	return at
}

// AddPhase adds a phase after another, and after those that were added there
// before. It panics if the name is taken or the other phase unknown.
func (s *Schedule) AddPhase(name, after Phase) {
	s.world.MustNotBeFrozen()
	if name == "" || s.position(name) >= 0 {
		panic(fmt.Sprintf("schedule: the phase name %q is empty or taken; choose another", name))
	}
	at := s.mustHave(after)
	depth := s.phases[at].depth + 1
	for at++; at < len(s.phases) && s.phases[at].depth >= depth; {
		at++
	}
	s.phases = slices.Insert(s.phases, at, phase{name, depth})
}
