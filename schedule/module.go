package schedule

import (
	"fmt"
	"slices"
	"strings"
)

// Module is a feature that can be loaded into any number of worlds.
type Module struct {
	// Name identifies the module. By custom its systems' names start with it and a dot.
	Name string
	// Requires is loaded first.
	Requires []Module
	// Setup registers the module's types, hooks, phases, systems and snapshot
	// policies. What it keeps for one world belongs in a resource or in its closures.
	Setup func(*Schedule)
}

// Load loads each module, after those that it requires, unless the world has one of
// that name. It panics if a module has no name or comes to require itself.
func (s *Schedule) Load(modules ...Module) {
	for _, m := range modules {
		if !s.modules[m.Name] {
			s.load(m)
		}
	}
}

// Loaded reports whether the world has the module with a name.
func (s *Schedule) Loaded(name string) bool { return s.modules[name] }

func (s *Schedule) load(m Module) {
	s.world.MustNotBeFrozen()
	if m.Name == "" {
		panic("schedule: a module has no name; give it one")
	}
	if at := slices.Index(s.loading, m.Name); at >= 0 {
		panic(fmt.Sprintf("schedule: modules form a cycle: %s requires %s; move what they share into a third",
			strings.Join(s.loading[at:], " requires "), m.Name))
	}
	s.loading = append(s.loading, m.Name)
	defer func() { s.loading = s.loading[:len(s.loading)-1] }()
	s.Load(m.Requires...)
	if m.Setup != nil {
		m.Setup(s)
	}
	s.modules[m.Name] = true
}
