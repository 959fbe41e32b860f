package modeltest

import (
	"maps"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// The components, one for each way that the engine stores or copies a value.
type (
	health struct {
		Points int32
		Cursed bool // its hooks panic
	}
	marked  struct{}
	stunned struct{} // sparse in the first world, and with every other seed in the second
	label   string
	aim     struct{ Target ecs.Entity }
	cargo   struct {
		Crew  []ecs.Entity
		Stock map[string]int
		Pilot *ecs.Entity
	}
	native [3]byte // only the first world registers it
)

// The relations.
type (
	likes struct {
		Weight int
		Via    ecs.Entity
	}
	follows struct{ Note label }
	feeds   struct{}
	needs   struct{}
)

// kind numbers the component types.
type kind int

const (
	kindHealth kind = iota
	kindMarked
	kindStunned
	kindLabel
	kindAim
	kindCargo
	kindLocal
	kindOffset
	kindPose
	kindNative
	kindCount
)

var kinds = [kindCount]kindSpec{
	kindHealth:  kindOf[health]("health"),
	kindMarked:  kindOf[marked]("marked"),
	kindStunned: kindOf[stunned]("stunned"),
	kindLabel:   kindOf[label]("label"),
	kindAim:     kindOf[aim]("aim"),
	kindCargo:   kindOf[cargo]("cargo"),
	kindLocal:   kindOf[transform.Local]("transform.Local"),
	kindOffset:  kindOf[transform.Offset]("transform.Offset"),
	kindPose:    kindOf[transform.WorldPose]("transform.WorldPose"),
	kindNative:  kindOf[native]("native"),
}

func (k kind) String() string { return kinds[k].name }

// relation numbers the relation types.
type relation int

const (
	relChildOf relation = iota
	relAttached
	relLikes
	relFollows
	relFeeds
	relNeeds
	relationCount
)

type rules struct{ exclusive, acyclic, destroySources bool }

var relations = [relationCount]relationSpec{
	relChildOf:  relationOf[ecs.ChildOf]("ChildOf", rules{exclusive: true, destroySources: true}),
	relAttached: relationOf[transform.AttachedTo]("AttachedTo", rules{exclusive: true, acyclic: true}),
	relLikes:    relationOf[likes]("likes", rules{}),
	relFollows:  relationOf[follows]("follows", rules{exclusive: true}, ecs.Exclusive()),
	relFeeds:    relationOf[feeds]("feeds", rules{acyclic: true}, ecs.Acyclic()),
	relNeeds:    relationOf[needs]("needs", rules{destroySources: true}, ecs.DestroySources()),
}

func (r relation) String() string { return relations[r].name }

// renamed returns a deep copy of a value with rename applied to its entities.
func renamed(value any, rename func(ecs.Entity) ecs.Entity) any {
	switch v := value.(type) {
	case aim:
		return aim{rename(v.Target)}
	case likes:
		return likes{v.Weight, rename(v.Via)}
	case cargo:
		c := cargo{Stock: maps.Clone(v.Stock)}
		for _, e := range v.Crew {
			c.Crew = append(c.Crew, rename(e))
		}
		if v.Pilot != nil {
			c.Pilot = new(rename(*v.Pilot))
		}
		return c
	}
	return value
}

// copied keeps the model from sharing memory with the engine.
func copied(value any) any { return renamed(value, func(e ecs.Entity) ecs.Entity { return e }) }

func identityPose() transform.WorldPose { return transform.WorldPose{Affine: geom.Identity()} }
