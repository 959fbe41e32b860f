package sim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
)

// dump is a world, a server's or a mirror's, as plain values. It is read through package ecs alone, and never changed.
type dump struct {
	// entities is sorted by id, and edges by both ends.
	entities []entity
	edges    []edge
	resources
}

// entity has zero for each component that it lacks.
type entity struct {
	ID, Parent ecs.Entity
	Key, Label string
	Owner      string
	Hull       hull
	Logbook    logbook
	Cargo      cargo
	Secret     secret
	Drone      drone
	Locker     string
	Cloaked    bool
	// These are not logged.
	Position position
	Course   course
	Glow     glow
}

type edge struct {
	From, To ecs.Entity
	escorts
}

type resources struct {
	Purse    purse
	Odometer odometer
	Permit   permit
}

func dumpOf(w *ecs.World, p *program) *dump {
	d := &dump{resources: resources{resourceOf[purse](w), resourceOf[odometer](w), resourceOf[permit](w)}}
	all, edges := ecs.NewQuery(w), ecs.RelationOf[escorts](w)
	defer all.Close()
	for _, id := range slices.Sorted(all.All()) {
		e := entity{
			ID: id, Label: componentOf[label](w, id).Key, Owner: componentOf[game.Owner](w, id).Player, Hull: componentOf[hull](w, id),
			Logbook: componentOf[logbook](w, id), Cargo: p.cargoOf(w, id), Secret: componentOf[secret](w, id), Drone: componentOf[drone](w, id),
			Cloaked: ecs.Of[cloak](w).Has(id), Position: componentOf[position](w, id), Glow: componentOf[glow](w, id),
			Course: componentOf[course](w, id),
		}
		e.Parent, _ = w.Parent(id)
		e.Key, _ = w.Key(id)
		if items := componentOf[locker](w, id).Items; len(items) > 0 {
			e.Locker = fmt.Sprint(items)
		}
		d.entities = append(d.entities, e)
		for _, target := range slices.Sorted(slices.Values(edges.Targets(id))) {
			data, _ := edges.Get(id, target)
			d.edges = append(d.edges, edge{id, target, data})
		}
	}
	return d
}

// find returns the entity with an id, or nil.
func (d *dump) find(id ecs.Entity) *entity {
	at, found := slices.BinarySearchFunc(d.entities, id, func(e entity, id ecs.Entity) int { return cmp.Compare(e.ID, id) })
	if !found {
		return nil
	}
	return &d.entities[at]
}

// logged returns the entity without what a crash may take.
func (e entity) logged() entity {
	e.Position, e.Course, e.Glow = position{}, course{}, glow{}
	return e
}

func (d *dump) logged() *dump {
	logged := &dump{edges: d.edges, resources: d.resources, entities: make([]entity, len(d.entities))}
	for n, e := range d.entities {
		logged.entities[n] = e.logged()
	}
	return logged
}

// difference describes the first way in which the dump differs from the one that is wanted, or is empty.
func (d *dump) difference(want *dump) string {
	switch {
	case !slices.Equal(d.entities, want.entities):
		return firstDifference(d.entities, want.entities)
	case !slices.Equal(d.edges, want.edges):
		return firstDifference(d.edges, want.edges)
	case d.resources != want.resources:
		return firstDifference([]resources{d.resources}, []resources{want.resources})
	}
	return ""
}

func firstDifference[T comparable](got, want []T) string {
	for len(got) > 0 && len(want) > 0 && got[0] == want[0] {
		got, want = got[1:], want[1:]
	}
	return fmt.Sprintf("\n  it has      %+v\n  in place of %+v", got[:min(len(got), 1)], want[:min(len(want), 1)])
}
