package modeltest

import (
	"strconv"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/transform"
)

// keys are few, so that they collide. The empty one means none.
var keys = []string{"", "ada", "bob", "cy", "di"}

func oneOf[T any](r *run, choices ...T) T { return choices[r.random.IntN(len(choices))] }

func (r *run) oneIn(n int) bool { return r.random.IntN(n) == 0 }

// mention remembers an id, so that the next calls are likely to meet on it.
func (w *world) mention(e ecs.Entity) ecs.Entity {
	if w.recent = append(w.recent, e); len(w.recent) > 6 {
		w.recent = w.recent[1:]
	}
	return e
}

// anyEntity is usually alive, but may be dead, reserved, queued or zero.
func (w *world) anyEntity() ecs.Entity {
	switch {
	case w.oneIn(25):
		return w.mention(w.anyID())
	case len(w.recent) > 0 && w.oneIn(2):
		if e := oneOf(w.run, w.recent...); w.model.addressable(e) || w.oneIn(4) {
			return e
		}
	}
	if len(w.model.things) == 0 {
		return 0
	}
	return w.mention(oneOf(w.run, w.model.living()...))
}

// anyID is an id of a slot's past, present or future, or one that is invalid.
func (w *world) anyID() ecs.Entity {
	i := 1 + w.random.Uint32N(uint32(w.model.limit)+8)
	switch w.random.IntN(24) {
	case 0:
		return 0
	case 1:
		return entity.New(entity.MaxLimit+i, 0)
	case 2:
		return entity.New(i+300, 1)
	case 3:
		return entity.New(i, entity.MaxGeneration-w.random.Uint32N(2))
	}
	return entity.New(i, min(w.random.Uint32N(w.model.unused[i]+2), entity.MaxGeneration))
}

// anyReservation is usually a reserved id, if there is one.
func (w *world) anyReservation() ecs.Entity {
	var lowest ecs.Entity
	for _, h := range w.model.slots {
		if h.reserved && (lowest == 0 || h.id < lowest) {
			lowest = h.id
		}
	}
	if lowest == 0 || w.oneIn(4) {
		return w.mention(w.anyID())
	}
	return w.mention(lowest)
}

// anyKind favours poses, and spares the kind that stops a move.
func (w *world) anyKind() kind {
	if len(w.components) > int(kindNative) && w.oneIn(50) {
		return kindNative
	}
	return oneOf(w.run, kindHealth, kindHealth, kindMarked, kindStunned, kindStunned, kindLabel, kindAim, kindCargo, kindLocal, kindLocal, kindLocal, kindOffset)
}

// anyKindOrPose may also give the derived kind, which refuses writes.
func (w *world) anyKindOrPose() kind {
	if w.oneIn(15) {
		return kindPose
	}
	return w.anyKind()
}

func (w *world) anyRelation() relation {
	return oneOf(w.run, relChildOf, relChildOf, relAttached, relAttached, relAttached, relLikes, relLikes, relFollows, relFeeds, relFeeds, relNeeds)
}

// anyEdge returns two entities, which an edge is likely to join.
func (w *world) anyEdge(r relation) (source, target ecs.Entity) {
	for range 4 {
		source = w.anyEntity()
		if targets := w.model.targets(r, source); len(targets) > 0 {
			return source, oneOf(w.run, targets...)
		}
	}
	return source, w.anyEntity()
}

// anyValue never repeats a value of the kinds that loops compare, so that every
// write through a query is a change.
func (w *world) anyValue(k kind) any {
	w.serial++
	switch k {
	case kindHealth:
		return health{Points: int32(w.serial), Cursed: w.oneIn(12)}
	case kindMarked:
		return marked{}
	case kindStunned:
		return stunned{}
	case kindLabel:
		return label(strconv.Itoa(w.serial))
	case kindAim:
		return aim{w.anyEntity()}
	case kindCargo:
		if w.oneIn(4) {
			return cargo{}
		}
		return cargo{[]ecs.Entity{w.anyEntity(), w.anyEntity()}, map[string]int{"ore": w.serial}, new(w.anyEntity())}
	case kindLocal:
		return w.anyLocal()
	case kindOffset:
		return transform.Offset{Affine: w.anyLocal().Matrix().Mul(w.anyLocal().Matrix())}
	case kindPose:
		return identityPose()
	}
	return native{1, 2, byte(w.serial)}
}

func (w *world) anyLocal() transform.Local {
	f := func() float64 { return 2*w.random.Float64() - 1 }
	return transform.Local{
		Position: geom.Vec3{X: f(), Y: f(), Z: f()},
		Rotation: geom.Quat{X: f(), Y: f(), Z: f(), W: f()}.Normalize(),
		Scale:    geom.Vec3{X: 2 * f(), Y: 2 * f(), Z: 2 * f()},
	}
}

// anyData is nil for a relation without data.
func (w *world) anyData(r relation) any {
	switch w.serial++; r {
	case relLikes:
		return likes{w.serial, w.anyEntity()}
	case relFollows:
		return follows{label(strconv.Itoa(w.serial))}
	}
	return nil
}

// anyRow returns the same components for the model and for the engine.
func (w *world) anyRow() (row [kindCount]any, boxed []any) {
	for range w.random.IntN(5) {
		if k := w.anyKind(); row[k] == nil {
			row[k] = w.anyValue(k)
			boxed = append(boxed, copied(row[k]))
		}
	}
	return row, boxed
}
