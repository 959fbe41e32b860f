package replicator

import (
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// owners finds the player who owns an entity, and remembers the answers for its ancestors.
type owners struct {
	component *core.Component // game.Owner
	known     map[uint32]string
	path      []uint32 // scratch
}

func newOwners(w *core.World) owners {
	return owners{component: core.ComponentOf[game.Owner](w), known: map[uint32]string{}}
}

// forget must come before the first question about a world that may have changed.
func (o *owners) forget() {
	// Clearing a map costs as much as it has ever held.
	if len(o.known) > 64 {
		o.known = map[uint32]string{}
	}
	clear(o.known)
}

// of returns the player who owns the entity in a slot or else its nearest owned ancestor, or "".
func (o *owners) of(i uint32) (player string) {
	w, path := o.component.World(), o.path[:0]
	for ; i != 0; i = w.ChildOf().Target(i) {
		if owner := mem.As[game.Owner](o.component.At(i)); owner != nil {
			player = owner.Player
			break
		}
		if known, ok := o.known[i]; ok {
			player = known
			break
		}
		o.known[i] = "" // which also ends a cycle
		path = append(path, i)
	}
	for _, at := range path {
		o.known[at] = player
	}
	o.path = path
	return player
}
