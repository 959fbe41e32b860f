package fleet

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/transform"
)

// Hash returns 16 hexadecimal digits that sum up the fleet: which ship is in which
// sector, and each entity's name, world pose, game values and references. It does
// not depend on entity ids, the processor or the transform kernel. It visits every
// entity.
func (f *Fleet) Hash() string {
	sum := sha256.New()
	for _, s := range f.sectors {
		d := newDescriber(s)
		roots := s.rootsByNumber()
		sum.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(roots))))
		for _, root := range roots {
			sum.Write(d.describe(root))
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

func (s *sector) rootsByNumber() []ecs.Entity {
	roots := slices.Collect(s.ships.All())
	slices.SortFunc(roots, func(a, b ecs.Entity) int {
		first, _ := s.ship.Get(a)
		second, _ := s.ship.Get(b)
		return cmp.Compare(first.Number, second.Number)
	})
	return roots
}

// appendTree appends root and all that it owns, breadth first. A move keeps that
// order.
func (s *sector) appendTree(dst []ecs.Entity, root ecs.Entity) []ecs.Entity {
	start := len(dst)
	dst = append(dst, root)
	for i := start; i < len(dst); i++ {
		dst, _ = s.world.AppendChildren(dst, dst[i]) // a child is alive
	}
	return dst
}

// describer writes the ships of one sector as bytes.
type describer struct {
	sector   *sector
	name     ecs.Component[hierarchy.Name]
	pose     ecs.Component[transform.WorldPose]
	velocity ecs.Component[velocity]
	childOf  ecs.Relation[ecs.ChildOf]

	// These are of the ship at hand.
	tree   []ecs.Entity
	places map[ecs.Entity]int // positions in tree
	out    []byte
}

func newDescriber(s *sector) *describer {
	return &describer{
		sector:   s,
		name:     ecs.Of[hierarchy.Name](s.world),
		pose:     ecs.Of[transform.WorldPose](s.world),
		velocity: ecs.Of[velocity](s.world),
		childOf:  ecs.RelationOf[ecs.ChildOf](s.world),
		places:   map[ecs.Entity]int{},
	}
}

// describe returns bytes that are valid until the next call.
func (d *describer) describe(root ecs.Entity) []byte {
	d.tree, d.out = d.sector.appendTree(d.tree[:0], root), d.out[:0]
	clear(d.places)
	for i, e := range d.tree {
		d.places[e] = i
	}
	d.integer(len(d.tree))
	for _, e := range d.tree {
		d.structure(e)
		d.gameValues(e)
	}
	return d.out
}

func (d *describer) structure(e ecs.Entity) {
	name, _ := d.name.Get(e)
	d.integer(len(name))
	d.out = append(d.out, name...)
	pose, _ := d.pose.Get(e)
	for _, row := range pose.Affine {
		d.floats(row[:]...)
	}
	parent, _ := d.childOf.Target(e)
	carrier, _ := d.sector.attachedTo.Target(e)
	superior, _ := d.sector.reportsTo.Target(e)
	d.references(parent, carrier, superior)
}

func (d *describer) gameValues(e ecs.Entity) {
	if s, ok := d.sector.ship.Get(e); d.present(ok) {
		d.integer(s.Number)
		d.references(s.Captain)
	}
	if v, ok := d.velocity.Get(e); d.present(ok) {
		d.floats(v.X, v.Y, v.Z)
	}
	if t, ok := d.sector.turret.Get(e); d.present(ok) {
		d.floats(t.Angle, t.Rate)
		d.references(t.Gunner)
	}
	if c, ok := d.sector.crew.Get(e); d.present(ok) {
		d.floats(c.Skill)
		d.references(c.Post, c.Relief)
	}
}

// present writes whether a component follows, and returns that.
func (d *describer) present(ok bool) bool {
	var flag byte
	if ok {
		flag = 1
	}
	d.out = append(d.out, flag)
	return ok
}

// references writes each entity as its position in the ship.
func (d *describer) references(entities ...ecs.Entity) {
	const none, stranger = -1, -2
	for _, e := range entities {
		switch place, aboard := d.places[e]; {
		case aboard:
			d.integer(place)
		case e == 0:
			d.integer(none)
		default:
			d.integer(stranger)
		}
	}
}

func (d *describer) integer(n int) { d.out = binary.AppendVarint(d.out, int64(n)) }

func (d *describer) floats(values ...float64) {
	for _, v := range values {
		if math.IsNaN(v) {
			v = math.NaN() // processors disagree on the bits of one that they compute
		}
		d.out = binary.LittleEndian.AppendUint64(d.out, math.Float64bits(v))
	}
}
