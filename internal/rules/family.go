package rules

import (
	"time"

	"github.com/orrery/orrery/ecs"
)

// SectorFamily is sectors that a game declares by their names, such as the cells of a grid. Each is made when it is
// first needed: by an offer, a wake or a call of the host, and never by a player. Players are not given their names.
type SectorFamily struct {
	// Has reports whether a name, which may be anyone's text, is of the family. Any goroutine may call it.
	Has func(name string) bool
	// Seed gives a new sector its first contents. It may be nil.
	Seed func(w *ecs.World, name string) error
	// Explicit means that only a wake, or the host's Add, makes one.
	Explicit bool
	// Hidden means that players can neither watch nor call one.
	Hidden bool
	// PauseAfter, unless it is zero, is for how long one goes on ticking after its last watcher, call or wake.
	PauseAfter time.Duration
	// Kind is set if they are instances, which only their openers make.
	Kind *SectorKind
}

// Family returns the family of a sector, or nil.
func (g *Game) Family(sector string) *SectorFamily {
	for _, f := range g.Families {
		if f.Has(sector) {
			return f
		}
	}
	return nil
}

// SeedOf returns what seeds a sector of the family: the family's seed and then more, which may be nil.
func (f *SectorFamily) SeedOf(name string, more func(*ecs.World) error) func(*ecs.World) error {
	return func(w *ecs.World) (err error) {
		if f.Seed != nil {
			err = f.Seed(w, name)
		}
		if err == nil && more != nil {
			err = more(w)
		}
		return err
	}
}
