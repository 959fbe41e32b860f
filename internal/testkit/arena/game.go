package arena

import (
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/transform"
)

// The state of the game "arena". Every Text is a marker that is used once.
type (
	Label struct{ Text string }
	Stats struct {
		HP    int32
		Speed float32 // quantised
		Cells [3]int16
	}
	Refs struct {
		One    ecs.Entity
		Round  int8
		Many   []ecs.Entity
		ByID   map[ecs.Entity]int8
		ByName map[string]ecs.Entity
	}
	Red   struct{} // it shares a group with Blue and Faded
	Blue  struct{}
	Lit   struct{}              // is sparse, as Secret is
	Diary struct{ Text string } // for its owner and the game master
	Aura  struct{ Text string } // for those nearby
	Omen  struct{ Text, For string }
	Purse struct{ Coins int }

	// Private and the next three restrict entities.
	Private struct{}
	Secret  struct{}
	Fog     struct{}
	Riddle  struct{ Not string }

	// Vault and the next three are not replicated.
	Vault struct{ Text string }
	Faded struct{}
	Flash struct{ Count int }
	Tally struct{ Count int }

	Likes struct {
		Text string
		Via  ecs.Entity
	}
	Follows struct{}
	Board   struct {
		Leader ecs.Entity
		Round  int32
	}
)

// Its events, commands and request.
type (
	Noted struct {
		About    ecs.Entity
		Text, To string
	}
	Stirred struct {
		About ecs.Entity
		Round int
	}
	Wrecked struct{ Victim, Other, Debris ecs.Entity }
	Paid    struct{ Purse ecs.Entity }
	Pay     struct{}
	Balance struct{}
)

// Audience is everyone, the game master or one player.
func (n Noted) Audience() game.Audience {
	switch n.To {
	case "":
		return game.Everyone()
	case "gm":
		return game.Role("gm")
	}
	return game.Players(n.To)
}

// Audience is whoever sees the entity.
func (s Stirred) Audience() game.Audience { return game.WhoSees(s.About) }

// Audience is everyone.
func (Wrecked) Audience() game.Audience { return game.Everyone() }

// Audience is everyone.
func (Paid) Audience() game.Audience { return game.Everyone() }

const positionStep, speedStep = 0.25, 0.5

// Variant is a set of visibility rules.
type Variant int

// The variants. Those below Variants are for random games.
const (
	Restricted Variant = iota
	// PrivatePoses also keeps poses from all but those nearby and the game master.
	PrivatePoses
	// Unrestricted hides no entity.
	Unrestricted
	Variants
	// NoPredicates is Restricted without game.Where, so a view is only worked out when it may have changed.
	NoPredicates
)

// Plugin returns the shared plugin.
func Plugin(v Variant) *game.Plugin {
	p := game.NewPlugin("arena", "1.0.0")
	game.Load(p, transform.Module())
	game.ReplicateKeys(p)
	var posed []game.Viewers
	if v == PrivatePoses {
		posed = []game.Viewers{game.Nearby(), game.WithRole("gm")}
	}
	game.Configure[transform.Local](p, game.Replicated(posed...), game.Quantized("Position", positionStep))
	game.DefineComponent[Label](p, "Label", game.Replicated())
	game.DefineComponent[Stats](p, "Stats", game.Replicated(), game.Quantized("Speed", speedStep))
	game.DefineComponent[Refs](p, "Refs", game.Replicated())
	game.DefineComponent[Red](p, "Red", game.Replicated(), game.Registered(ecs.ExclusiveIn("team")))
	game.DefineComponent[Blue](p, "Blue", game.Replicated(), game.Registered(ecs.ExclusiveIn("team")))
	game.DefineComponent[Lit](p, "Lit", game.Replicated(), game.Registered(ecs.Sparse()))
	game.DefineComponent[Faded](p, "Faded", game.Registered(ecs.ExclusiveIn("team")))
	game.DefineComponent[Diary](p, "Diary", game.Replicated(game.ItsOwner(), game.WithRole("gm")))
	game.DefineComponent[Aura](p, "Aura", game.Replicated(game.Nearby()))
	readers := game.Where(func(c *game.Check, e ecs.Entity) bool {
		omen, _ := game.Get[Omen](c, e)
		return omen.For == c.Player().ID
	})
	if v == NoPredicates {
		readers = game.ItsOwner()
	}
	game.DefineComponent[Omen](p, "Omen", game.Replicated(readers))
	game.DefineTrait[Purse](p, "Purse", game.Replicated())
	game.DefineComponent[Private](p, "Private")
	game.DefineComponent[Secret](p, "Secret", game.Registered(ecs.Sparse()))
	game.DefineComponent[Fog](p, "Fog")
	game.DefineComponent[Riddle](p, "Riddle")
	game.DefineComponent[Vault](p, "Vault")
	game.DefineComponent[Flash](p, "Flash")
	game.DefineResource[Tally](p, "Tally")
	game.DefineResource[Board](p, "Board", game.Replicated())
	game.DefineRelation[Likes](p, "Likes", game.Replicated())
	game.DefineRelation[Follows](p, "Follows", game.Replicated(), game.Registered(ecs.Exclusive(), ecs.DestroySources()))
	if v != Unrestricted {
		game.Restrict[Private](p, game.ItsOwner())
		game.Restrict[Secret](p, game.WithRole("gm"))
		game.Restrict[Fog](p, game.Nearby(), game.ItsOwner())
	}
	if v != Unrestricted && v != NoPredicates {
		game.Restrict[Riddle](p, game.Where(func(c *game.Check, e ecs.Entity) bool {
			riddle, _ := game.Get[Riddle](c, e)
			return riddle.Not != c.Player().ID
		}))
	}
	game.DefineEvent[Noted](p, "Noted")
	game.DefineEvent[Wrecked](p, "Wrecked")
	game.DefineEvent[Paid](p, "Paid")
	game.DefineEvent[Stirred](p, "Stirred")
	game.DefineCommand[Pay](p, "Pay")
	game.DefineRequest[Balance, Purse](p, "Balance")
	game.ReactShared(p, "Wreck", wreck, game.Spawns(), game.Destroys(), game.Writes[Label](), game.Writes[Red](), game.Writes[Flash](),
		game.Writes[Board](), game.Writes[Tally](), game.Writes[Likes](), game.Writes[ecs.ChildOf]())
	game.ReactShared(p, "Credit", func(r *game.SharedReaction, e Paid) error {
		purse, _ := game.Get[Purse](r, e.Purse)
		game.Set(r, e.Purse, Purse{purse.Coins + 1})
		return nil
	}, game.Writes[Purse]())
	return p
}

// wreck does a bit of everything that a reactor can.
func wreck(r *game.SharedReaction, e Wrecked) error {
	tally, _ := game.GetResource[Tally](r)
	game.SetResource(r, Tally{tally.Count + 1})
	game.SetResource(r, Board{Round: -1})
	flash, _ := game.Get[Flash](r, e.Other)
	game.Set(r, e.Other, Flash{flash.Count + 1})
	game.Set(r, e.Other, Red{})
	r.SpawnAt(e.Debris, Label{"debris"}, Flash{100})
	r.SetKey(e.Debris, "debris "+e.Debris.String())
	game.SetEdge(r, e.Other, e.Debris, Likes{})
	game.SetEdge(r, e.Debris, e.Other, ecs.ChildOf{})
	r.Destroy(e.Victim)
	r.Emit(Noted{Text: "an echo"})
	return nil
}

// NewGame stops the test unless the plugins make a game.
func NewGame(t testing.TB, plugins ...*game.Plugin) *game.Game {
	t.Helper()
	g, err := game.New(plugins...)
	Must(t, err)
	return g
}

// Must stops the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
