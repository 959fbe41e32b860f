package fleet

import (
	"errors"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// sector is one world that runs [Module], with the handles by which the fleet
// launches, hands off and hashes its ships.
type sector struct {
	world    *ecs.World
	schedule *schedule.Schedule
	// failure is what the world's error handler has been told and nobody else yet.
	failure error

	ship       ecs.Component[ship]
	turret     ecs.Component[turret]
	crew       ecs.Component[crew]
	local      ecs.Component[transform.Local]
	attachedTo ecs.Relation[transform.AttachedTo]
	reportsTo  ecs.Relation[reportsTo]

	hulls *ecs.Spawner3[ship, velocity, transform.Local]

	ships    *ecs.Query
	crossing *ecs.Query1[crossing]
}

func newSector() *sector {
	s := new(sector)
	w := ecs.NewWorld(ecs.EntityLimit(maxEntities), ecs.OnError(func(err error) { s.failure = errors.Join(s.failure, err) }))
	schedule.Of(w).Load(Module())
	*s = sector{
		world:    w,
		schedule: schedule.Of(w),

		ship:       ecs.Of[ship](w),
		turret:     ecs.Of[turret](w),
		crew:       ecs.Of[crew](w),
		local:      ecs.Of[transform.Local](w),
		attachedTo: ecs.RelationOf[transform.AttachedTo](w),
		reportsTo:  ecs.RelationOf[reportsTo](w),

		hulls: ecs.NewSpawner3[ship, velocity, transform.Local](w),

		ships:    ecs.NewQuery(w, ecs.With[ship]()),
		crossing: ecs.NewQuery1[crossing](w),
	}
	return s
}

// prepare does for newly launched ships what the end of a tick would: it computes
// their poses and looks out for borders.
func (s *sector) prepare() error { return s.outcome(s.schedule.RunPhase(schedule.PostUpdate)) }

func (s *sector) step() error { return s.outcome(s.schedule.Step(time.Second / TickRate)) }

// outcome joins err with the failures of the systems that have just run.
func (s *sector) outcome(err error) error {
	err, s.failure = errors.Join(err, s.failure), nil
	return err
}
