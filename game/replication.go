package game

import (
	"reflect"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/rules"
)

// Owner is a component that gives an entity and its subtree to a player, for [ItsOwner] and [Sight].
// It is not replicated.
type Owner struct {
	// Player is the player's id.
	Player string
}

// Sight is a component that lets an entity's [Owner] see what is [Nearby].
type Sight struct {
	// Range is the distance from the entity's world position at which others come into sight.
	Range float64
}

// Viewers is some players. Where several are given, one who is in any of them counts. The zero
// Viewers is nobody.
type Viewers struct{ add func(*rules.Viewers) }

// ItsOwner is the [Owner] of the entity, or else of its nearest ancestor that has one.
func ItsOwner() Viewers { return Viewers{func(v *rules.Viewers) { v.Owner = true }} }

// WithRole is the players that have a role.
func WithRole(role string) Viewers {
	return Viewers{func(v *rules.Viewers) { v.Roles = append(v.Roles, role) }}
}

// Nearby is the players that have a [Sight] within whose range the entity is. An entity that has come
// into range stays near until it is 5% beyond it, so that it does not flicker at the edge. One with no pose is near
// nobody. It uses a spatial index, so a frame costs only what has moved.
func Nearby() Viewers { return Viewers{func(v *rules.Viewers) { v.Near = true }} }

// Where is the players for whom a predicate holds. It is asked for every such entity and player at
// every frame, so it suits small numbers of them.
func Where(predicate func(c *Check, e ecs.Entity) bool) Viewers {
	return Viewers{func(v *rules.Viewers) {
		v.Predicates = append(v.Predicates, func(s *rules.Scope, e ecs.Entity) bool {
			if s.Wrapper == nil {
				s.Wrapper = &Check{view{s}}
			}
			return predicate(s.Wrapper.(*Check), e)
		})
	}}
}

func anyOf(viewers []Viewers) (all rules.Viewers) {
	for _, v := range viewers {
		if v.add != nil {
			v.add(&all)
		}
	}
	return all
}

// Replicated sends a trait, component, relation or resource to players; nothing else leaves the
// server. A component goes to whoever sees its entity or, if any are given, to those of them that
// are among the viewers.
//
// An entity exists for players if it has a replicated component. ecs.ChildOf is always replicated,
// and transform.Local brings AttachedTo, Offset and the sockets along. In a game that loads
// spatial.Module it also brings transform.Bounds and spatial.Sphere, for the same viewers.
func Replicated(viewers ...Viewers) Option {
	return Option{"Replicated", func(d *definition) {
		d.Replicated = true
		if len(viewers) > 0 {
			d.Viewers = new(anyOf(viewers))
		}
	}}
}

// Quantized rounds the replicated floats at or under a path, such as "Position", to multiples of
// step. That takes fewer bytes, and smaller changes are not sent. An empty path means them all.
// Clients scale a rounded rotation back to unit length.
func Quantized(path string, step float64) Option {
	return Option{"Quantized", func(d *definition) {
		d.Quantizations = append(d.Quantizations, rules.Quantization{Path: path, Step: step})
	}}
}

// Restrict hides each entity that has the component T, with its subtree, from all but some viewers.
// An entity is seen only by those whom every rule on it and on its ancestors admits.
func Restrict[T any](p *Plugin, viewers ...Viewers) {
	p.rules.Restrictions = append(p.rules.Restrictions, rules.Restriction{Go: reflect.TypeFor[T](), Viewers: anyOf(viewers)})
}

// ReplicateKeys sends the key of each entity to those who see it.
func ReplicateKeys(p *Plugin) { p.rules.ReplicatesKeys = true }
