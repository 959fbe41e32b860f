package replicator

import (
	"reflect"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/transform"
)

// space reads world poses.
type space struct {
	world *core.World
	// These are nil if the world has no poses.
	solver          *transform.Space
	locals, offsets *core.Component
	attachment      *core.Relation
}

func newSpace(w *core.World) space {
	s := space{world: w, locals: w.FindComponent(reflect.TypeFor[transform.Local]())}
	if s.locals != nil {
		s.solver, s.attachment = transform.Of((*ecs.World)(w)), core.RelationOf[transform.AttachedTo](w)
		s.offsets = core.ComponentOf[transform.Offset](w)
	}
	return s
}

// position returns the world position of the entity in a slot.
func (s *space) position(i uint32) (at geom.Vec3, posed bool) {
	if s.locals == nil {
		return at, false
	}
	local := mem.As[transform.Local](s.locals.At(i))
	if local == nil {
		return at, false
	}
	if s.attachment.Target(i) == 0 && s.offsets.At(i).IsNil() {
		return local.Position, true
	}
	matrix, _ := s.solver.Pose(s.world.EntityAt(i)) // it is alive
	return matrix.Translation(), true
}

// poses follows the world poses that matter: those for distances, and those of loose entities. An entity is detached
// for a player who does not see its spatial parent, or that parent's Local. That player gets its world pose as its
// Local. It is loose if it may be detached for anyone, and its world pose is then kept in two columns of stand-ins.
type poses struct {
	space
	planner *Planner
	// The columns are nil if poses are not replicated.
	local, offset, attached *column
	// links collects the entities whose Local or spatial parent has come or gone.
	links core.Watcher

	// motion collects the writes to all that a world pose depends on, if watchesMotion is set.
	motion        core.Watcher
	watchesMotion bool
	// followed has the entities whose world pose matters, and carriers their spatial ancestors, which are followed
	// too. A slot stays in them until it is left empty.
	followed, carriers bitset.Set
	// moved has those of them whose world pose may have changed since the last frame.
	moved bitset.Set

	visited       bitset.Set
	stack         []uint32
	standInLocal  transform.Local
	standInOffset transform.Offset
}

func (s *poses) setUp(p *Planner) {
	s.planner, s.space = p, p.visibility.space
	for _, c := range p.columns {
		switch c.Go {
		case reflect.TypeFor[transform.Local]():
			s.local = c
		case reflect.TypeFor[transform.Offset]():
			s.offset = c
		case reflect.TypeFor[transform.Socket]():
			c.posed = true
		case reflect.TypeFor[transform.AttachedTo]():
			s.attached = c
		}
	}
	if s.local == nil {
		return
	}
	s.offset.rule = s.local.rule // an Offset can hold any part of a pose
	// Numbers always have an encoding.
	s.local.layout.blank, _ = s.local.Encoder.Append(nil, mem.PtrOf(new(transform.At(0, 0, 0))))
	s.offset.layout.blank, _ = s.offset.Encoder.Append(nil, mem.PtrOf(&transform.Offset{Affine: geom.Identity()}))
	for _, c := range []*column{s.local, s.offset} {
		c.posed, c.standIn = true, p.newColumn(c.ReplicatedType)
		c.standIn.standsIn, c.standIn.layout = true, c.layout
	}
	s.links.Only = core.Spawned | core.Added | core.Removed
	s.locals.Watch(&s.links)
	s.attachment.Watch(&s.links)
	s.watchMotion()
}

func (s *poses) watchMotion() {
	if s.watchesMotion {
		return
	}
	s.watchesMotion = true
	for _, c := range []*core.Component{s.locals, s.offsets, core.ComponentOf[transform.Socket](s.world), core.ComponentOf[transform.Sockets](s.world)} {
		c.Watch(&s.motion)
	}
	s.attachment.Watch(&s.motion)
}

// follow has the moves of the entity in a slot noticed.
func (s *poses) follow(i uint32) {
	s.followed.Add(i)
	for i = s.attachment.Target(i); i != 0 && !s.carriers.Has(i); i = s.attachment.Target(i) {
		s.followed.Add(i)
		s.carriers.Add(i)
	}
}

// findMoved finds the followed entities that have been moved since the last call, or have an ancestor that has.
func (s *poses) findMoved() {
	for at, slots := range wordsOf(&s.motion.Touched) {
		for i := range each(at, slots&wordOf(&s.followed, at)) {
			s.follow(i) // as it may have a new parent
			if !s.visited.Has(i) {
				s.visit(i)
			}
		}
	}
	for at, slots := range wordsOf(&s.visited) {
		s.moved.AddWord(at, slots)
		s.planner.nearby.noteMoved(at, slots)
	}
	s.motion.Touched.Clear()
	s.visited.Clear()
}

// visit adds an entity to visited, with the followed ones that are attached below it.
func (s *poses) visit(i uint32) {
	stack := s.stack[:0]
	stack = append(stack, i)
	for len(stack) > 0 {
		i, stack = stack[len(stack)-1], stack[:len(stack)-1]
		s.visited.Add(i)
		s.planner.work++
		if !s.carriers.Has(i) {
			continue
		}
		for child := range s.attachment.Sources(i) {
			if s.followed.Has(child) && !s.visited.Has(child) {
				stack = append(stack, child)
			}
		}
	}
	s.stack = stack
}

// update takes in a frame's moves, finds which entities are loose, and has their stand-ins updated.
func (s *poses) update() {
	if !s.watchesMotion {
		return
	}
	s.findMoved()
	s.forgetDead()
	if s.local != nil {
		s.updateLoose()
		for at, slots := range wordsOf(&s.moved) {
			if pg := s.planner.pageOf(at << 6); pg != nil {
				s.touchStandIns(at, slots&pg.now.loose)
			}
		}
	}
	s.moved.Clear()
}

// forgetDead stops following the slots that have been left empty.
func (s *poses) forgetDead() {
	for at, slots := range wordsOf(&s.planner.deaths.Touched) {
		for i := range each(at, slots&wordOf(&s.followed, at)) {
			if s.world.EntityAt(i) == 0 {
				s.followed.Remove(i)
				s.carriers.Remove(i)
			}
		}
	}
}

func (s *poses) touchStandIns(at uint32, slots uint64) {
	addWord(&s.local.standIn.Touched, at, slots)
	addWord(&s.offset.standIn.Touched, at, slots)
}

// updateLoose looks again at the entities whose parent, or whose rules or those of their parent, may have changed.
func (s *poses) updateLoose() {
	p, stale := s.planner, &s.links.Touched
	defer stale.Clear()
	if p.loaded == 0 {
		return // nothing is tracked yet
	}
	for at := range p.dirty.All() {
		slots := p.pages[at].replaced | p.pages[at].restructured
		addWord(stale, at, slots)
		for i := range each(at, slots) {
			for child := range s.attachment.Sources(i) {
				stale.Add(child)
			}
		}
	}
	for at, slots := range wordsOf(stale) {
		pg := p.pageOf(at << 6)
		if pg == nil {
			continue
		}
		flipped := s.findLoose(pg, slots&pg.tracked) ^ pg.now.loose&slots
		if flipped != 0 {
			pg.now.loose ^= flipped
			p.markChanged(pg, flipped)
			s.touchStandIns(at, flipped)
		}
	}
}

// findLoose returns those of some entities of a page that are loose, and follows them.
func (s *poses) findLoose(pg *page, slots uint64) (loose uint64) {
	if s.local == nil {
		return 0
	}
	p := s.planner
	for i := range each(pg.at, slots) {
		parent := s.attachment.Target(i)
		if parent == 0 || !s.locals.HasAt(i) {
			continue
		}
		if s.local.rule != nil || !p.shows(s.world.EntityAt(parent)) || !p.tree.isSeenWith(i, parent) {
			loose |= bitOf(i)
			s.follow(i)
		}
	}
	return loose
}

// standInValue returns what an entity has of a column of stand-ins. An Offset is needed only where there is shear.
func (s *poses) standInValue(c *column, pg *page, e Entity) mem.Ptr {
	if pg.now.loose&bitOf(e.Index()) == 0 {
		return mem.Ptr{}
	}
	matrix, _ := s.solver.Pose(e) // it is alive
	var sheared bool
	s.standInLocal, s.standInOffset, sheared = transform.Split(matrix)
	switch {
	case c == s.local.standIn:
		return mem.PtrOf(&s.standInLocal)
	case sheared:
		return mem.PtrOf(&s.standInOffset)
	}
	return mem.Ptr{}
}

// isDetached reports whether an entity that a player sees is detached for them.
func (s *poses) isDetached(m moment, i uint32) bool {
	if !m.isLoose(i) {
		return false
	}
	r := wire.NewReader(m.row(s.attached, i))
	r.Int() // the count of its edges, which is one
	parent := Entity(r.Uvarint())
	if !m.sees(parent) {
		return true
	}
	rule := s.local.rule
	return rule != nil && m.has(s.local, parent.Index()) && !m.admits(rule, parent.Index()) && m.admits(rule, i)
}

// toggledPrivately returns the entities of a page that have gained or lost a Local which not everyone may see. What is
// attached to them may become detached, or stop being so.
func (s *poses) toggledPrivately(at uint32) uint64 {
	if s.local == nil || s.local.rule == nil {
		return 0
	}
	if cp := s.local.pageAt(at); cp != nil {
		return cp.toggled
	}
	return 0
}
