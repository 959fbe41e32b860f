package arena

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// PlayerIDs has the players whom a Churn names.
var PlayerIDs = []string{"ada", "bob", "cy"}

// Churn makes seeded random changes to a world. It leaves purses alone. A change that the world
// refuses, such as a cycle of attachments, is passed over.
type Churn struct {
	*rand.Rand
	Markers int // how many have been written
	w       *ecs.World
	living  []ecs.Entity
}

// NewChurn returns the churn of a seed.
func NewChurn(seed int) *Churn { return &Churn{Rand: rand.New(rand.NewPCG(uint64(seed), 8))} }

// Marker returns a text that has not been used.
func (c *Churn) Marker() string {
	c.Markers++
	return fmt.Sprintf("<<%d>>", c.Markers)
}

// AnyPlayer returns one of PlayerIDs.
func (c *Churn) AnyPlayer() string { return PlayerIDs[c.IntN(len(PlayerIDs))] }

// Any returns an entity that lived before the last change, or zero.
func (c *Churn) Any() ecs.Entity {
	if len(c.living) == 0 {
		return 0
	}
	return c.living[c.IntN(len(c.living))]
}

func (c *Churn) pose() transform.Local {
	pose := transform.At(c.Float64()*40-20, c.Float64()*40-20, 0)
	if c.IntN(3) == 0 {
		pose.Rotation, pose.Scale.X = geom.Heading(c.Float64()), 1.5
	}
	return pose
}

func (c *Churn) refs() Refs {
	return Refs{One: c.Any(), Many: []ecs.Entity{c.Any(), c.Any()}[:c.IntN(3)], ByID: map[ecs.Entity]int8{c.Any(): 1, c.Any(): 2}, ByName: map[string]ecs.Entity{"x": c.Any()}}
}

// toggle gives e the value, or as often takes it away.
func toggle[T any](c *Churn, e ecs.Entity, value T) {
	if c.IntN(2) == 0 {
		_ = ecs.Of[T](c.w).Remove(e)
	} else {
		_ = ecs.Of[T](c.w).Set(e, value)
	}
}

func edit[T any](c *Churn, e ecs.Entity, f func(*T)) {
	if value := ecs.Of[T](c.w).Mut(e); value != nil {
		f(value)
	}
}

func (c *Churn) spawn() {
	var components []any
	for _, value := range []any{Label{c.Marker()}, c.pose(), c.pose(), Stats{HP: 9}, c.refs(), Diary{c.Marker()}, Aura{c.Marker()}, game.Sight{Range: c.Float64() * 20}} {
		if c.IntN(3) == 0 && !slices.ContainsFunc(components, func(other any) bool { return fmt.Sprintf("%T", other) == fmt.Sprintf("%T", value) }) {
			components = append(components, value)
		}
	}
	if rare := []any{Private{}, Secret{}, Fog{}, Riddle{c.AnyPlayer()}}; c.IntN(3) == 0 {
		components = append(components, rare[c.IntN(len(rare))])
	}
	if c.IntN(3) == 0 {
		components = append(components, game.Owner{Player: c.AnyPlayer()})
	}
	e := c.w.Spawn(components...)
	if c.IntN(3) == 0 {
		_ = c.w.SetParent(e, c.Any())
	}
}

// Change makes n changes, and keeps the world at about the given size.
func (c *Churn) Change(w *ecs.World, n, size int) {
	c.w = w
	for range n {
		c.living = slices.DeleteFunc(Entities(w), func(e ecs.Entity) bool { return Has[Purse](w, e) })
		switch {
		case c.IntN(size) >= len(c.living):
			c.spawn()
		case c.IntN(12) == 0:
			_ = w.Destroy(c.Any())
			if c.IntN(2) == 0 {
				c.spawn() // in the same slot, most likely
			}
		case c.IntN(3) == 0:
			c.relink(c.Any(), c.Any())
		default:
			c.write(c.Any())
		}
	}
}

func (c *Churn) relink(e, other ecs.Entity) {
	w, space, likes := c.w, transform.Of(c.w), ecs.RelationOf[Likes](c.w)
	changes := []func() error{
		func() error { return w.SetParent(e, other) },
		func() error { return w.SetParent(e, 0) },
		func() error { // a cycle
			parent, _ := w.Parent(e)
			return ecs.RelationOf[ecs.ChildOf](w).Add(parent, e)
		},
		func() error { return ecs.RelationOf[Follows](w).Add(e, other) },
		func() error { return ecs.RelationOf[Follows](w).RemoveAll(e) },
		func() error { return likes.Set(e, other, Likes{c.Marker(), c.Any()}) },
		func() error { return likes.Set(c.living[0], other, Likes{Text: c.Marker()}) },
		func() error { // the oldest edge becomes the newest
			oldest, _ := likes.Target(e)
			_ = likes.Remove(e, oldest)
			return likes.Add(e, oldest)
		},
		func() error { return likes.RemoveAll(e) },
		func() error { return ecs.RelationOf[transform.AttachedTo](w).Add(e, other) },
		func() error { return space.Attach(e, other, transform.KeepWorld) },
		func() error { return space.AttachToSocket(e, other, "top", transform.KeepLocal) },
		func() error { return space.Detach(e, transform.KeepWorld) },
		func() error { return w.SetKey(e, []string{"", "a", "b", c.Marker()}[c.IntN(4)]) },
		func() error { // a key changes hands
			key, _ := w.Key(other)
			_ = w.SetKey(other, "")
			return w.SetKey(e, key)
		},
	}
	_ = changes[c.IntN(len(changes))]()
}

func (c *Churn) write(e ecs.Entity) {
	changes := []func(){
		func() { toggle(c, e, Label{c.Marker()}) },
		func() { toggle(c, e, Stats{c.Int32(), c.Float32() * 9, [3]int16{1, 2, 3}}) },
		func() { edit(c, e, func(s *Stats) { s.Speed += 0.2 }) },
		func() { edit(c, e, func(s *Stats) { s.Cells[c.IntN(3)]++ }) },
		func() { toggle(c, e, c.refs()) },
		func() { toggle(c, e, Refs{One: c.Any()}) },
		func() { edit(c, e, func(r *Refs) { r.One = c.Any() }) },
		func() { edit(c, e, func(r *Refs) { r.Round++ }) },
		func() { toggle(c, e, Red{}) },
		func() { toggle(c, e, Blue{}) },
		func() { toggle(c, e, Lit{}) },
		func() { c.moveEdgeOfSight(e) },
		func() { c.moveEdgeOfSight(e) },
		func() { toggle(c, e, Diary{c.Marker()}) },
		func() { toggle(c, e, Aura{c.Marker()}) },
		func() { toggle(c, e, Omen{c.Marker(), c.AnyPlayer()}) },
		func() { toggle(c, e, Vault{c.Marker()}) },
		func() { toggle(c, e, Private{}) },
		func() { toggle(c, e, Secret{}) },
		func() { toggle(c, e, Fog{}) },
		func() { toggle(c, e, Riddle{c.AnyPlayer()}) },
		func() { toggle(c, e, game.Owner{Player: c.AnyPlayer()}) },
		func() { toggle(c, e, game.Sight{Range: c.Float64() * 20}) },
		func() { toggle(c, e, c.pose()) },
		func() { toggle(c, e, transform.Sockets{"top": c.pose()}) },
		func() { toggle(c, e, transform.Offset{Affine: c.pose().Matrix()}) },
		func() { // a system's loop
			for _, row := range ecs.NewQuery1[transform.Local](c.w).All() {
				row.Get().Position.X += 0.1 * float64(c.IntN(3))
			}
		},
		func() { ecs.ResourceOf[Board](c.w).Set(Board{c.Any(), c.Int32N(3)}) },
		func() { ecs.ResourceOf[Board](c.w).Remove() },
	}
	changes[c.IntN(len(changes))]()
}

// moveEdgeOfSight has a sight's range end just beyond an entity, or so that the entity is in its margin, or just beyond that.
func (c *Churn) moveEdgeOfSight(e ecs.Entity) {
	eyes := slices.DeleteFunc(slices.Clone(c.living), func(eye ecs.Entity) bool { return !Has[game.Sight](c.w, eye) })
	if len(eyes) > 0 {
		eye, factor := eyes[c.IntN(len(eyes))], []float64{1.01, 0.97, 0.97, 0.94}[c.IntN(4)]
		edit(c, eye, func(s *game.Sight) { s.Range = factor * (&View{w: c.w}).distance(eye, e) })
	}
}

// EmptyMargins widens each sight until nothing lies in its margin. What a player sees then follows from the world
// alone, whichever frames they have had.
func EmptyMargins(w *ecs.World) {
	l, sights := &View{w: w}, ecs.Of[game.Sight](w)
	for _, eye := range Entities(w) {
		inMargin := func(e ecs.Entity) bool {
			sight, sees := sights.Get(eye)
			distance := l.distance(eye, e)
			return sees && distance > sight.Range && distance <= sight.Range*(1+SightMargin)
		}
		for slices.ContainsFunc(Entities(w), inMargin) {
			sights.Mut(eye).Range *= 1 + SightMargin
		}
	}
}

// Note returns an event with a random audience.
func (c *Churn) Note() Noted {
	return Noted{About: c.Any(), Text: c.Marker(), To: []string{"", "gm", c.AnyPlayer()}[c.IntN(3)]}
}

// Roles returns random roles.
func (c *Churn) Roles() []string { return [][]string{nil, {"gm"}, {"bard"}}[c.IntN(3)] }

// Damage makes a few changes of the kind that a client's own code might make to its mirror.
func (c *Churn) Damage(w *ecs.World) {
	c.w, c.living = w, Entities(w)
	c.relink(c.Any(), c.Any())
	toggle(c, c.Any(), c.pose())
	_ = w.Destroy(c.Any())
}
