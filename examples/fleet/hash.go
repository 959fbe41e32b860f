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

// hashShips adds all of a sector's ships to the hash of a [Census], by number and then by owner.
func hashShips(sum hash.Hash, w *ecs.World) {
	transform.Of(w).Propagate() // a ship may have arrived since the last tick
	ships, owners := ecs.Of[shared.Ship](w), ecs.Of[shared.Owner](w)
	roots := slices.Collect(ecs.NewQuery(w, ecs.With[shared.Ship]()).All())
	slices.SortFunc(roots, func(a, b ecs.Entity) int {
		first, _ := ships.Get(a)
		second, _ := ships.Get(b)
		one, _ := owners.Get(a)
		other, _ := owners.Get(b)
		return cmp.Or(cmp.Compare(first.Number, second.Number), cmp.Compare(one.Player, other.Player))
	})
	sum.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(roots))))
	enc := &shipEncoder{places: map[ecs.Entity]int{}}
	encodeEntity := enc.entityEncoder(w)
	for _, root := range roots {
		enc.begin(w, root)
		owner, _ := owners.Get(root)
		enc.text(owner.Player)
		for _, e := range enc.tree {
			encodeEntity(e)
		}
		sum.Write(enc.out)
	}
}

// A shipEncoder writes one ship at a time as bytes.
type shipEncoder struct {
	tree   []ecs.Entity
	places map[ecs.Entity]int // positions in tree
	out    []byte
}

// begin lists a ship's entities, and writes their number. It goes breadth first, an order that a handoff keeps.
func (enc *shipEncoder) begin(w *ecs.World, root ecs.Entity) {
	enc.tree, enc.out = append(enc.tree[:0], root), enc.out[:0]
	clear(enc.places)
	for i := 0; i < len(enc.tree); i++ {
		enc.places[enc.tree[i]] = i
		enc.tree, _ = w.AppendChildren(enc.tree, enc.tree[i]) // a child is alive
	}
	enc.integer(len(enc.tree))
}

// entityEncoder returns a function that writes an entity's place in its ship, and then its game values.
func (enc *shipEncoder) entityEncoder(w *ecs.World) func(ecs.Entity) {
	names, poses := ecs.Of[hierarchy.Name](w), ecs.Of[transform.WorldPose](w)
	ships, velocities := ecs.Of[shared.Ship](w), ecs.Of[shared.Velocity](w)
	turrets, crews := ecs.Of[shared.Turret](w), ecs.Of[shared.Crew](w)
	childOf, attachedTo := ecs.RelationOf[ecs.ChildOf](w), ecs.RelationOf[transform.AttachedTo](w)
	reportsTo := ecs.RelationOf[shared.ReportsTo](w)
	return func(e ecs.Entity) {
		name, _ := names.Get(e)
		enc.text(string(name))
		pose, _ := poses.Get(e)
		for _, row := range pose.Affine {
			enc.floats(row[:]...)
		}
		parent, _ := childOf.Target(e)
		carrier, _ := attachedTo.Target(e)
		superior, _ := reportsTo.Target(e)
		enc.references(parent, carrier, superior)
		if s, ok := ships.Get(e); enc.present(ok) {
			enc.integer(s.Number)
			enc.references(s.Captain)
		}
		if v, ok := velocities.Get(e); enc.present(ok) {
			enc.floats(v.X, v.Y, v.Z)
		}
		if t, ok := turrets.Get(e); enc.present(ok) {
			enc.floats(t.Angle, t.Rate)
			enc.references(t.Gunner)
		}
		if c, ok := crews.Get(e); enc.present(ok) {
			enc.floats(c.Skill)
			enc.references(c.Post, c.Relief)
		}
	}
}

// present writes whether a component follows, and returns that.
func (enc *shipEncoder) present(ok bool) bool {
	var flag byte
	if ok {
		flag = 1
	}
	enc.out = append(enc.out, flag)
	return ok
}

// references writes each entity as its position in the ship.
func (enc *shipEncoder) references(entities ...ecs.Entity) {
	const none, outside = -1, -2
	for _, e := range entities {
		switch place, inTree := enc.places[e]; {
		case inTree:
			enc.integer(place)
		case e == 0:
			enc.integer(none)
		default:
			enc.integer(outside)
		}
	}
}

func (enc *shipEncoder) integer(n int) { enc.out = binary.AppendVarint(enc.out, int64(n)) }

func (enc *shipEncoder) floats(values ...float64) {
	for _, v := range values {
		if math.IsNaN(v) {
			v = math.NaN() // processors disagree on the bits of one that they compute
		}
		enc.out = binary.LittleEndian.AppendUint64(enc.out, math.Float64bits(v))
	}
}

func (enc *shipEncoder) text(s string) {
	enc.integer(len(s))
	enc.out = append(enc.out, s...)
}
