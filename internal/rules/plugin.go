package rules

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/schedule"
)

// Entity is an entity id.
type Entity = core.Entity

// Plugin is what one plugin contributes, as it was given. New checks it.
type Plugin struct {
	Name, Version string
	Needs         []Need
	Definitions   []Definition
	Handlers      []Handler
	Reactors      []Reactor
	Steps         []Step
	Modules       []schedule.Module
	Fills         []Fill
	Surfaces      []protocol.Surface
	Grids         []Grid
	Roaming       []reflect.Type
	mistakes      []string

	Restrictions    []Restriction
	ReplicatesKeys  bool
	PlayerAdmitters []func(*Scope) error
	TreeAdmitters   []func(s *Scope, root Entity, from string) error
	Locators        []func(Player, string) bool
	Avatars         []Avatars
}

// Need is a dependency, with the least version of its major one that will do.
type Need struct{ Name, Version string }

// Handler carries out one command. Its functions get a pointer to the payload.
type Handler struct {
	Go reflect.Type
	// Answer is set for a request, which has only Validate. That returns a pointer to one.
	Answer   reflect.Type
	Validate func(s *Scope, command any) (checked any, err error)
	Apply    func(s *Scope, command, checked any) error
	// Incomplete means that the user has given nil for a function.
	Incomplete bool
	plugin     *Plugin
}

// Reactor handles one event. Run gets a pointer to a copy of it.
type Reactor struct {
	Name             string
	Event            reflect.Type
	Reads, Writes    []reflect.Type
	Spawns, Destroys bool
	Reparents        bool // which lets it write the types in reparented
	Shared           bool
	Run              func(s *Scope, event any) error
	plugin           *Plugin
}

func (r *Reactor) writes(t reflect.Type) bool {
	return slices.Contains(r.Writes, t) || r.Reparents && slices.Contains(reparented, t)
}

// Fill is a value for a slot.
type Fill struct {
	Go    reflect.Type
	Value any
}

// Require has New report a mistake, unless a condition holds.
func (p *Plugin) Require(holds bool, mistake string) {
	if !holds {
		p.mistakes = append(p.mistakes, mistake)
	}
}
