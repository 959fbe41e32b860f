// Package market is a test game whose values have many elements, and whose sources have many edges.
package market

import (
	"errors"
	"fmt"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
)

// Item is an element with a reference, a slice of its own, and a field that never leaves the server.
type Item struct {
	Name  string
	Count int32
	Maker ecs.Entity
	Tags  []uint16
	Cost  int32 `orrery:"transient"`
}

// Inventory is a component that is itself a slice.
type Inventory []Item

// Stall is a component with containers at several depths, beside a quantised float.
type Stall struct {
	Cash    float64
	Shelves map[string][]Item
	Debts   map[ecs.Entity]int32
	Back    *Room
}

// Room is what a stall points to.
type Room struct {
	Code []byte
	Bins [20]int32
}

// Board is a resource. Round counts the calls of [Trader.Trade].
type Board struct {
	Round  int32
	Prices map[string]int32
}

// Knows is a relation whose edges have data.
type Knows struct{ Trust int32 }

// Owes is a relation whose edges name a third entity.
type Owes struct {
	Sum     int32
	Witness ecs.Entity
}

// Person makes an entity replicated.
type Person struct{}

// Hidden hides its entity from all but players with the role "gm".
type Hidden struct{}

// Plugin returns the game's one plugin.
func Plugin() *game.Plugin {
	p := game.NewPlugin("market", "1.0.0")
	game.DefineComponent[Inventory](p, "Inventory", game.Replicated())
	game.DefineComponent[Stall](p, "Stall", game.Replicated(), game.Quantized("Cash", 0.5))
	game.DefineResource[Board](p, "Board", game.Replicated())
	game.DefineRelation[Knows](p, "Knows", game.Replicated())
	game.DefineRelation[Owes](p, "Owes", game.Replicated())
	game.DefineComponent[Person](p, "Person", game.Replicated())
	game.DefineComponent[Hidden](p, "Hidden")
	game.Restrict[Hidden](p, game.WithRole("gm"))
	return p
}

// Seed gives a world a keeper, who has some items and knows some people.
func Seed(w *ecs.World, items, people int) (keeper ecs.Entity, err error) {
	inventory, prices := make(Inventory, items), map[string]int32{}
	for n := range inventory {
		inventory[n] = Item{Name: fmt.Sprint("item ", n), Count: int32(n)}
		prices[inventory[n].Name] = int32(n)
	}
	ecs.ResourceOf[Board](w).Set(Board{Prices: prices})
	keeper = w.Spawn(inventory, Stall{Shelves: map[string][]Item{}, Debts: map[ecs.Entity]int32{}})
	knows := ecs.RelationOf[Knows](w)
	for range people {
		err = errors.Join(err, knows.Set(keeper, w.Spawn(Person{}), Knows{}))
	}
	return keeper, err
}
