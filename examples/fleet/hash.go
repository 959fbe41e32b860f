package fleet

import (
	"cmp"
	"encoding/binary"
	"hash"
	"math"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/transform"
)

// describer writes the ships of one sector as bytes.
type describer struct {
	world      *ecs.World
	name       ecs.Component[hierarchy.Name]
	pose       ecs.Component[transform.WorldPose]
	ship       ecs.Component[shared.Ship]
	owner      ecs.Component[shared.Owner]
	velocity   ecs.Component[shared.Velocity]
	turret     ecs.Component[shared.Turret]
	crew       ecs.Component[shared.Crew]
	childOf    ecs.Relation[ecs.ChildOf]
	attachedTo ecs.Relation[transform.AttachedTo]
	reportsTo  ecs.Relation[shared.ReportsTo]

	// These are of the ship at hand.
	tree   []ecs.Entity
	places map[ecs.Entity]int // positions in tree
	out    []byte
}

func newDescriber(w *ecs.World) *describer {
	return &describer{
		world:      w,
		name:       ecs.Of[hierarchy.Name](w),
		pose:       ecs.Of[transform.WorldPose](w),
		ship:       ecs.Of[shared.Ship](w),
		owner:      ecs.Of[shared.Owner](w),
		velocity:   ecs.Of[shared.Velocity](w),
		turret:     ecs.Of[shared.Turret](w),
		crew:       ecs.Of[shared.Crew](w),
		childOf:    ecs.RelationOf[ecs.ChildOf](w),
		attachedTo: ecs.RelationOf[transform.AttachedTo](w),
		reportsTo:  ecs.RelationOf[shared.ReportsTo](w),
		places:     map[ecs.Entity]int{},
	}
}

// write adds all the sector's ships to a hash, by number and then by owner.
func (d *describer) write(sum hash.Hash) {
	transform.Of(d.world).Propagate() // a ship may have arrived since the last tick
	roots := slices.Collect(ecs.NewQuery(d.world, ecs.With[shared.Ship]()).All())
	slices.SortFunc(roots, func(a, b ecs.Entity) int {
		first, _ := d.ship.Get(a)
		second, _ := d.ship.Get(b)
		one, _ := d.owner.Get(a)
		other, _ := d.owner.Get(b)
		return cmp.Or(cmp.Compare(first.Number, second.Number), cmp.Compare(one.Player, other.Player))
	})
	sum.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(roots))))
	for _, root := range roots {
		sum.Write(d.describe(root))
	}
}

// describe returns bytes that are valid until the next call. It goes breadth first, an order that
// a handoff keeps.
func (d *describer) describe(root ecs.Entity) []byte {
	d.tree, d.out = append(d.tree[:0], root), d.out[:0]
	clear(d.places)
	for i := 0; i < len(d.tree); i++ {
		d.places[d.tree[i]] = i
		d.tree, _ = d.world.AppendChildren(d.tree, d.tree[i]) // a child is alive
	}
	d.integer(len(d.tree))
	owner, _ := d.owner.Get(root)
	d.text(owner.Player)
	for _, e := range d.tree {
		d.structure(e)
		d.gameValues(e)
	}
	return d.out
}

func (d *describer) structure(e ecs.Entity) {
	name, _ := d.name.Get(e)
	d.text(string(name))
	pose, _ := d.pose.Get(e)
	for _, row := range pose.Affine {
		d.floats(row[:]...)
	}
	parent, _ := d.childOf.Target(e)
	carrier, _ := d.attachedTo.Target(e)
	superior, _ := d.reportsTo.Target(e)
	d.references(parent, carrier, superior)
}

func (d *describer) gameValues(e ecs.Entity) {
	if s, ok := d.ship.Get(e); d.present(ok) {
		d.integer(s.Number)
		d.references(s.Captain)
	}
	if v, ok := d.velocity.Get(e); d.present(ok) {
		d.floats(v.X, v.Y, v.Z)
	}
	if t, ok := d.turret.Get(e); d.present(ok) {
		d.floats(t.Angle, t.Rate)
		d.references(t.Gunner)
	}
	if c, ok := d.crew.Get(e); d.present(ok) {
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

func (d *describer) text(s string) {
	d.integer(len(s))
	d.out = append(d.out, s...)
}
