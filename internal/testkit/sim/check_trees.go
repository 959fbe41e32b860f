package sim

import (
	"maps"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector/handoff"
)

// treeModel is what must be known of the entities, wherever they are.
type treeModel struct {
	// living has the key of each.
	living map[string]bool
	// books has each sector's part of the handoff protocol, and parcelKeys the keys in each parcel.
	books      map[string]handoff.Books
	parcelKeys map[string][]string
	// arrived has the ids that the roots of trees have been given on arrival.
	arrived map[placedID]bool
	// edges has all that have been in a dump, by sector.
	edges map[string][]edge
}

type placedID struct {
	sector string
	id     ecs.Entity
}

func newTreeModel() treeModel {
	m := treeModel{
		living: map[string]bool{}, books: map[string]handoff.Books{}, parcelKeys: map[string][]string{},
		arrived: map[placedID]bool{}, edges: map[string][]edge{},
	}
	for _, name := range sectorNames {
		m.books[name] = handoff.Books{}
	}
	return m
}

func (e entity) isShip() bool { return slices.Contains(ships, e.Key) }

func (c *checker) followTrees(e event) {
	m, name := &c.trees, e.log.name
	switch v := e.value.(type) {
	case founded:
		if m.living[buoyOf(name)] {
			c.fail(SoundLog, "%s is seeded again", name)
		}
		m.living[buoyOf(name)] = true
		for _, ship := range shipNames[name] {
			m.living[ship], m.living[gunOf(ship)] = true, true
		}
	case launched:
		m.living[v.Key] = true
	case droneNews:
		if v.Step == destroyed {
			delete(m.living, v.Key)
		}
	case game.Arrived:
		m.arrived[placedID{name, v.Root}] = true
	case game.Completed:
		c.reach("a handoff that is completed")
	case game.Stayed:
		c.reach("a tree that stays")
	case game.Returned:
		c.reach("a tree that returns")
		if v.Reason == handoff.TimedOut {
			c.reach("a tree that times out")
		}
	}
}

// takeCensus checks that each entity is in just one sector or parcel, as of a record that has just been committed.
func (c *checker) takeCensus(l *sectorLog, rec *record.Record) {
	m := &c.trees
	if slices.ContainsFunc(rec.Entries, func(e record.Entry) bool { return len(e.Postings) > 0 }) {
		books, err := handoff.ReadBooks(&l.ledger)
		c.must(TreeOnce, err)
		m.books[l.name] = books
	}
	parcels, err := handoff.Audit(m.books)
	c.must(TreeOnce, err)

	places := make(map[string]string, len(m.living))
	count := func(key, place string) {
		if !m.living[key] {
			c.fail(Atomicity, "%s has %q, which no event accounts for", place, key)
		}
		if places[key] != "" {
			c.fail(TreeOnce, "%s is both in %s and in %s", key, places[key], place)
		}
		places[key] = place
	}
	for _, parcel := range parcels {
		for _, key := range m.parcelKeys[string(parcel)] {
			count(key, "a parcel")
		}
	}
	for _, name := range sectorNames {
		other := c.logs[name]
		if other.head.Sequence == 0 {
			continue
		}
		if other.latest() == nil {
			return
		}
		for _, e := range other.latest().entities {
			count(e.Key, name)
		}
	}
	if len(places) < len(m.living) {
		c.fail(TreeOnce, "%v are nowhere", slices.DeleteFunc(slices.Sorted(maps.Keys(m.living)), func(key string) bool { return places[key] != "" }))
	}
}

// openParcel is shown each one as a sector puts it in its outbox.
func (c *checker) openParcel(parcel []byte) {
	contents, err := handoff.Open(&c.types, parcel)
	c.must(TreeOnce, err)
	if contents.Original != nil {
		c.trees.parcelKeys[string(parcel)] = contents.Original.Change.Keys()
	} else {
		c.following(contents.Timers)
	}
}

// checkTrees checks the ids, the references and the edges of a sector's entities.
func (c *checker) checkTrees(l *sectorLog, d *dump) {
	for _, e := range d.entities {
		known, seen := l.keys[e.ID]
		if seen && known != e.Key {
			c.fail(UniqueIDs, "in %s the id %v has named both %s and %s", l.name, e.ID, known, e.Key)
		}
		if !seen && e.isShip() && l.head.Sequence > 1 && !c.trees.arrived[placedID{l.name, e.ID}] {
			c.fail(TreeWhole, "in %s, %s has got the id %v without arriving", l.name, e.Key, e.ID)
		}
		if e.Label != e.Key {
			c.fail(TreeWhole, "in %s, %q has the key %q", l.name, e.Label, e.Key)
		}
		l.keys[e.ID] = e.Key
	}
	for _, e := range d.entities {
		if !e.isShip() {
			continue
		}
		if gun := d.find(e.Hull.Gun); gun == nil || gun.Key != gunOf(e.Key) || gun.Parent != e.ID {
			c.fail(TreeWhole, "in %s the gun of %s is %+v", l.name, e.Key, gun)
		}
		if leader, seen := l.keys[e.Hull.Leader]; seen && leader != e.Hull.LeaderKey {
			c.fail(TreeWhole, "in %s the reference from %s to %s leads to %s", l.name, e.Key, e.Hull.LeaderKey, leader)
		}
	}
	c.checkEdges(l, d)
}

// checkEdges checks that two ships which have kept their ids have kept their edges, wherever they have been meanwhile.
func (c *checker) checkEdges(l *sectorLog, d *dump) {
	known := c.trees.edges[l.name]
	for _, old := range known {
		if d.find(old.From) != nil && d.find(old.To) != nil && !slices.Contains(d.edges, old) {
			c.fail(TreeWhole, "in %s the edge from %s to %s is lost", l.name, l.keys[old.From], l.keys[old.To])
		}
	}
	for _, e := range d.edges {
		if d.find(e.To) == nil {
			c.fail(TreeWhole, "in %s an edge of %s leads to %v, which is not there", l.name, l.keys[e.From], e.To)
		}
		if !slices.Contains(known, e) {
			c.trees.edges[l.name] = append(c.trees.edges[l.name], e)
		}
	}
}

func (c *checker) unsettledTrees() *Failure {
	for _, name := range sectorNames {
		if waiting := c.trees.books[name].Waiting(); waiting > 0 {
			return waitingFor(TreeOnce, "%s has %d parcels that wait for their verdicts", name, waiting)
		}
		if len(c.logs[name].ledger.Under("edges/")) > 0 {
			return waitingFor(TreeWhole, "%s has edges that wait for a tree", name)
		}
	}
	return nil
}
