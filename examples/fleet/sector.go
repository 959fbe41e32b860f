package fleet

import (
	"math"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/transform"
)

// sector is one world, with the handles and queries that its rules keep.
type sector struct {
	world *ecs.World
	space *transform.Space

	ship       ecs.Component[ship]
	turret     ecs.Component[turret]
	crew       ecs.Component[crew]
	local      ecs.Component[transform.Local]
	attachedTo ecs.Relation[transform.AttachedTo]
	reportsTo  ecs.Relation[reportsTo]

	hulls *ecs.Spawner3[ship, velocity, transform.Local]
	parts *ecs.Spawner2[hierarchy.Name, transform.Local]

	flying  *ecs.Query2[transform.Local, velocity]
	turning *ecs.Query2[transform.Local, turret]
	ships   *ecs.Query1[transform.Local]
}

// newSector registers everything that a ship may arrive with, as snapshot.Move
// requires.
func newSector() *sector {
	w := ecs.NewWorld(ecs.EntityLimit(maxEntities))
	scene.Register(w)
	return &sector{
		world: w,
		space: transform.Of(w),

		ship:       ecs.Of[ship](w),
		turret:     ecs.Of[turret](w),
		crew:       ecs.Of[crew](w),
		local:      ecs.Of[transform.Local](w),
		attachedTo: ecs.RelationOf[transform.AttachedTo](w),
		reportsTo:  ecs.RelationOf[reportsTo](w, ecs.Exclusive()),

		hulls: ecs.NewSpawner3[ship, velocity, transform.Local](w),
		parts: ecs.NewSpawner2[hierarchy.Name, transform.Local](w),

		flying:  ecs.NewQuery2[transform.Local, velocity](w, ecs.ReadOnly[velocity]()),
		turning: ecs.NewQuery2[transform.Local, turret](w),
		ships:   ecs.NewQuery1[transform.Local](w, ecs.ReadOnly[transform.Local](), ecs.With[ship]()),
	}
}

// fly moves each ship along its course.
func (s *sector) fly(seconds float64) {
	for _, row := range s.flying.All() {
		pose, v := row.Get()
		pose.Position = pose.Position.Add(v.Scale(seconds))
	}
}

// turnTurrets turns each turret that has a gunner.
func (s *sector) turnTurrets(seconds float64) {
	for _, row := range s.turning.All() {
		pose, t := row.Get()
		if gunner, ok := s.crew.Get(t.Gunner); ok {
			t.Angle = math.Mod(t.Angle+float64(t.Rate*gunner.Skill*seconds), 2*math.Pi)
			pose.Rotation = geom.Heading(t.Angle)
		}
	}
}

// crossing is a ship that has passed a border, and its step across the grid.
type crossing struct {
	root   ecs.Entity
	dx, dy int
}

// appendCrossings finds the ships that are outside the sector.
func (s *sector) appendCrossings(dst []crossing) []crossing {
	for root, row := range s.ships.All() {
		if dx, dy := beyond(row.Get().Position); dx != 0 || dy != 0 {
			dst = append(dst, crossing{root, dx, dy})
		}
	}
	return dst
}

// arrive restates in this sector's terms the position of a ship that has crossed.
func (s *sector) arrive(root ecs.Entity) {
	pose := s.local.Mut(root)
	pose.Position = wrap(pose.Position)
}
