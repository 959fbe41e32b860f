package transform_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// parents returns the owner and the spatial parent of e.
func (r *rig) parents(e ecs.Entity) [2]ecs.Entity {
	return [2]ecs.Entity{first(r.Parent(e)), first(r.attached.Target(e))}
}

func TestReparentAttachAndDetach(t *testing.T) {
	for _, keep := range []transform.Keep{transform.KeepLocal, transform.KeepWorld} {
		r := newRig(t, -1, 0, 1, -1, 3)
		e, leaf, a, b := r.e[1], r.e[2], r.e[4], r.e[3]
		for _, step := range []struct {
			do   func() error
			want [2]ecs.Entity
		}{
			{func() error { return r.space.Reparent(e, a, keep) }, [2]ecs.Entity{a, a}},
			{func() error { return r.space.Attach(e, b, keep) }, [2]ecs.Entity{a, b}},
			{func() error { return r.space.Detach(e, keep) }, [2]ecs.Entity{a, 0}},
			{func() (err error) { r.Defer(func() { err = r.space.Reparent(e, b, keep) }); return err }, [2]ecs.Entity{b, b}},
			{func() error { return r.space.Reparent(e, 0, keep) }, [2]ecs.Entity{}},
		} {
			r.local.Mut(r.e[0]).Position.X++ // no pass sees these first
			r.local.Mut(b).Position.Y++
			before := r.recompute(leaf)
			must(t, step.do())
			equal(t, "parents", r.parents(e), step.want)
			r.space.Propagate()
			if r.checkPoses(t); keep == transform.KeepWorld {
				near(t, "pose of the leaf", r.recompute(leaf), before)
			} else {
				equal(t, "Local", first(r.local.Get(e)), somePose(1))
			}
		}
	}
}

func TestARefusedAttachmentChangesNothing(t *testing.T) {
	type Seat struct{}
	r := newRig(t, -1, 0, 1, -1, -1)
	e, flat, child := r.e[1], r.e[3], r.e[4]
	r.local.Mut(flat).Scale.Y = 0
	dead := r.Spawn()
	must(t, r.Destroy(dead), r.SetParent(e, r.e[0]), r.SetParent(child, e))
	r.space.Propagate()
	const keep = transform.KeepWorld
	refused(t, r.space.Reparent(e, e, keep), ecs.ErrCycle)
	refused(t, r.space.Reparent(e, r.e[2], keep), ecs.ErrCycle)
	refused(t, r.space.Reparent(e, child, keep), ecs.ErrCycle)
	refused(t, r.space.Reparent(e, flat, keep), transform.ErrSingular)
	refused(t, r.space.Reparent(e, dead, keep), ecs.ErrDead)
	refused(t, r.space.Detach(dead, keep), ecs.ErrDead)
	refused(t, r.space.AttachToSocket(e, flat, "hand", keep), transform.ErrNoSocket)
	refused(t, r.space.AttachToSocket(e, 0, "hand", keep), ecs.ErrDead)
	refused(t, r.space.SetPose(e, geom.Affine{{math.NaN()}}), ecs.ErrValue)
	refused(t, r.space.SetPose(dead, shear), ecs.ErrDead)
	must(t, ecs.RelationOf[Seat](r.World, ecs.OneOf(r.e[0])).Add(flat, e))
	refused(t, r.space.Reparent(e, 0, keep), ecs.ErrRule)
	equal(t, "parents", r.parents(e), [2]ecs.Entity{r.e[0], r.e[0]})
	equal(t, "computed", r.space.Propagate(), 0)

	must(t, r.space.Attach(e, flat, transform.KeepLocal))
	refused(t, r.space.SetPose(e, shear), transform.ErrSingular)
}

func TestAQueuedReparentWhoseParentDiesIsReported(t *testing.T) {
	var reported error
	w := ecs.NewWorld(ecs.OnError(func(err error) { reported = err }))
	e, parent := w.Spawn(transform.At(1, 0, 0)), w.Spawn(transform.At(2, 0, 0))
	w.Defer(func() { must(t, w.Destroy(parent), transform.Of(w).Reparent(e, parent, transform.KeepWorld)) })
	refused(t, reported, ecs.ErrDead)
	equal(t, "owner", first(w.Parent(e)), 0)
	equal(t, "Local", first(ecs.Of[transform.Local](w).Get(e)), transform.At(1, 0, 0))
}

func TestHooksSeeAllOfAReparentOrNone(t *testing.T) {
	r := newRig(t, -1, -1, -1)
	e, from, to := r.e[0], r.e[1], r.e[2]
	must(t, r.space.Reparent(e, from, transform.KeepLocal))
	want, heard := r.recompute(e), map[string][2]ecs.Entity{}
	look := func(name string) {
		near(t, "pose in "+name, r.recompute(e), want)
		equal(t, name+" was heard already", heard[name], [2]ecs.Entity{})
		heard[name] = r.parents(e)
	}
	childOf := ecs.RelationOf[ecs.ChildOf](r.World)
	childOf.OnRemove(func(_, _ ecs.Entity, _ *ecs.ChildOf) { look("disown") })
	childOf.OnAdd(func(_, _ ecs.Entity, _ *ecs.ChildOf) { look("own") })
	r.attached.OnRemove(func(_, _ ecs.Entity, _ *transform.AttachedTo) { look("detach") })
	r.attached.OnAdd(func(_, _ ecs.Entity, _ *transform.AttachedTo) { look("attach") })
	r.local.OnSet(func(ecs.Entity, *transform.Local) { look("local") })
	r.offset.OnAdd(func(ecs.Entity, *transform.Offset) { look("offset") })
	must(t, r.space.Reparent(e, to, transform.KeepWorld))
	old, fresh := [2]ecs.Entity{from, from}, [2]ecs.Entity{to, to}
	equal(t, "heard", heard, map[string][2]ecs.Entity{"disown": old, "detach": old, "own": fresh, "attach": fresh, "local": fresh, "offset": fresh})
}

func TestSystemsSeeBothEdgesOfAReparentChangeAtOnce(t *testing.T) {
	r := newRig(t, -1, -1, -1)
	s, e := schedule.Of(r.World), r.e[0]
	var heard []string
	listen := func(name string, filter ecs.Filter) {
		system := func(suffix string) *schedule.System { return s.Add(name + suffix) }
		query := func() *ecs.Query1[transform.Local] { return ecs.NewQuery1[transform.Local](r.World, filter) }
		schedule.Match(system("+"), query()).Enter(func(ecs.Entity, ecs.Row1[transform.Local]) { heard = append(heard, "+"+name) })
		schedule.Match(system("-"), query()).Exit(func(ecs.Entity, ecs.Row1[transform.Local]) { heard = append(heard, "-"+name) })
	}
	for _, parent := range r.e[1:] {
		owned, attached := ecs.RelatedTo[ecs.ChildOf](parent), ecs.RelatedTo[transform.AttachedTo](parent)
		listen(parent.String(), ecs.All(owned, attached))
		listen("half of "+parent.String(), ecs.Any(ecs.All(owned, ecs.Not(attached)), ecs.All(attached, ecs.Not(owned))))
	}
	added := 0
	r.attached.OnAdd(func(_, _ ecs.Entity, _ *transform.AttachedTo) { added++ })
	for _, parent := range []ecs.Entity{r.e[1], r.e[2], 0} {
		must(t, r.space.Reparent(e, parent, transform.KeepLocal), s.Step(time.Second))
		r.space.Propagate()
		r.checkPoses(t)
	}
	equal(t, "heard", heard, []string{"+2v0", "-2v0", "+3v0", "-3v0"})
	equal(t, "add hooks", added, 2)
}

func TestKeepWorldBetweenEqualFramesRewritesNothing(t *testing.T) {
	r := newRig(t, -1, 0, -1)
	twin, origin := r.Spawn(somePose(0)), r.Spawn(transform.At(0, 0, 0))
	r.space.Propagate()
	locals, poses := r.local.Watch(), r.pose.Watch()
	must(t, r.space.Attach(r.e[1], twin, transform.KeepWorld), r.space.Attach(r.e[2], origin, transform.KeepWorld))
	r.space.Propagate()
	equal(t, "heard of", append(locals.Drain(nil), poses.Drain(nil)...), nil)
}

func TestOrphansKeepTheirPose(t *testing.T) {
	for _, victim := range []string{"parent", "owner of the parent", "parent, which is attached to its child"} {
		r := newRig(t, -1, 0, 1, 2, 1)
		parent, orphan, leaf, owned := r.e[1], r.e[2], r.e[3], r.e[4]
		must(t, r.sockets.Set(parent, transform.Sockets{"hand": somePose(7)}), r.SetParent(owned, parent))
		must(t, r.space.AttachToSocket(orphan, parent, "hand", transform.KeepLocal))
		doomed := parent
		if strings.HasPrefix(victim, "owner") {
			doomed = r.e[0]
			must(t, r.SetParent(parent, doomed))
		} else if victim != "parent" {
			must(t, r.SetParent(r.e[0], parent))
		}
		var lost []ecs.Entity
		r.attached.OnRemove(func(e, _ ecs.Entity, _ *transform.AttachedTo) {
			if !r.Dying(e) {
				lost = append(lost, e)
			}
		})
		r.local.Mut(r.e[0]).Position.X++
		want := r.recompute(leaf)
		must(t, r.Destroy(doomed))
		r.space.Propagate()
		near(t, "pose after the death of the "+victim, first(r.pose.Get(leaf)).Affine, want)
		equal(t, "lost edges", lost, []ecs.Entity{orphan})
		equal(t, "owned child and socket remain", []bool{r.Alive(owned), r.socket.Has(orphan)}, []bool{false, false})
		must(t, r.space.SetPose(orphan, shear))
		equal(t, "computed", r.space.Propagate(), 2)
		near(t, "the leaf follows", first(r.pose.Get(leaf)).Affine, shear.Mul(somePose(3).Matrix()))
	}
}

func TestSocketsAndBones(t *testing.T) {
	r := newRig(t, -1, 0, 1, -1)
	body, bone, sword := r.e[0], r.e[2], r.e[3]
	must(t, r.sockets.Set(body, transform.Sockets{"back": somePose(5), "belt": somePose(6)}), ecs.Of[hierarchy.Name](r.World).Set(bone, "hand"))
	at := func(what string, frame geom.Affine) {
		r.space.Propagate()
		equal(t, what, first(r.pose.Get(sword)).Affine, frame.Mul(somePose(3).Matrix()))
	}
	must(t, r.space.AttachToSocket(sword, body, "back", transform.KeepLocal))
	at("in the socket", somePose(0).Matrix().Mul(somePose(5).Matrix()))
	(*r.sockets.Mut(body))["back"] = somePose(8)
	at("once the socket has moved", somePose(0).Matrix().Mul(somePose(8).Matrix()))
	must(t, r.local.Remove(body))
	at("on a parent without a pose", somePose(8).Matrix())
	must(t, r.space.AttachToSocket(sword, body, "hand", transform.KeepLocal))
	at("on the bone", r.recompute(bone))
	equal(t, "has a Socket on a bone", r.socket.Has(sword), false)

	want := r.recompute(sword)
	for _, name := range []string{"back", "belt", "hand"} {
		must(t, r.space.AttachToSocket(sword, body, name, transform.KeepWorld))
		near(t, "kept in "+name, r.recompute(sword), want)
	}
	equal(t, "hint", strings.Contains(fmt.Sprint(r.space.AttachToSocket(sword, body, "hend", transform.KeepLocal)), `"hand"`), true)
}

func TestRotationsDoNotDriftAndShearSurvives(t *testing.T) {
	r := newRig(t)
	var e ecs.Entity
	for i := range 64 {
		turn := transform.At(0, 0, 0)
		turn.Rotation = somePose(i).Rotation
		parent := e
		e = r.Spawn(turn)
		must(t, r.space.Attach(e, parent, transform.KeepLocal))
	}
	r.space.Propagate()
	for _, axis := range []geom.Vec3{{X: 1}, {Y: 1}, {Z: 1}} {
		equal(t, "scale is 1", math.Abs(first(r.pose.Get(e)).Direction(axis).Length()-1) < 1e-12, true)
	}
	must(t, r.space.Detach(e, transform.KeepWorld))
	equal(t, "rotations need an Offset", r.offset.Has(e), false)

	wide, turned := transform.At(0, 0, 0), transform.At(0, 0, 0)
	wide.Scale.X, turned.Rotation = 4, geom.Heading(math.Pi/4)
	parent, child := r.Spawn(wide), r.Spawn(turned)
	const c = math.Sqrt2 / 2
	want := geom.Affine{{4 * c, -4 * c, 0, 0}, {c, c, 0, 0}, {0, 0, 1, 0}}
	must(t, r.space.Attach(child, parent, transform.KeepLocal))
	near(t, "attached", first(r.space.Pose(child)), want)
	must(t, r.space.Detach(child, transform.KeepWorld))
	near(t, "detached", first(r.space.Pose(child)), want)
	must(t, r.space.Attach(child, parent, transform.KeepWorld))
	equal(t, "has an Offset once it is back", r.offset.Has(child), false)
}

func TestBoundsOfASubtree(t *testing.T) {
	r := newRig(t)
	unit := transform.Bounds{Box: geom.Box{Max: geom.Vec3{X: 1, Y: 1, Z: 1}}}
	root, arm, hand := r.Spawn(transform.At(10, 0, 0), unit), r.Spawn(transform.At(0, 5, 0)), r.Spawn(transform.At(2, 0, 0), unit)
	equal(t, "empty", first(r.space.Bounds(arm)).IsEmpty(), true)
	must(t, r.space.Attach(arm, root, transform.KeepLocal), r.space.Attach(hand, arm, transform.KeepLocal), r.SetParent(r.Spawn(unit), root))
	equal(t, "whole", first(r.space.Bounds(root)), geom.Box{Min: geom.XY(10, 0), Max: geom.Vec3{X: 13, Y: 6, Z: 1}})
	equal(t, "branch", first(r.space.Bounds(arm)), geom.Box{Min: geom.XY(12, 5), Max: geom.Vec3{X: 13, Y: 6, Z: 1}})
	_, err := r.space.Bounds(0)
	refused(t, err, ecs.ErrDead)
}

func TestAPoseThatWouldNotBeFiniteIsRefused(t *testing.T) {
	r, tiny, far := newRig(t), transform.At(0, 0, 0), transform.At(1e250, 0, 0)
	tiny.Scale = geom.Vec3{X: 1e-100, Y: 1e-100, Z: 1e-100}
	parent, e, lost := r.Spawn(tiny), r.Spawn(far), r.Spawn(transform.At(math.NaN(), 0, 0))
	equal(t, "overflow", errors.Is(r.space.Reparent(e, parent, transform.KeepWorld), ecs.ErrValue), true)
	equal(t, "NaN", errors.Is(r.space.Attach(lost, parent, transform.KeepWorld), ecs.ErrValue), true)
	equal(t, "parents", r.parents(e), [2]ecs.Entity{})
	must(t, r.space.Attach(e, parent, transform.KeepLocal))
	equal(t, "SetPose", errors.Is(r.space.SetPose(e, far.Matrix()), ecs.ErrValue), true)
	equal(t, "local", first(r.local.Get(e)), far)
}
