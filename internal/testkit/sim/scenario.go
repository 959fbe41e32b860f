package sim

import (
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector"
)

// scenario is a game with its players and its checks. The hosts, the store and the faults are the same for each.
type scenario interface {
	sector.Peers
	// releases returns the game's two programs, the older first.
	releases() [2]*program
	start()
	// sectors returns those that exist or are to be added, in a fixed order. The caller does not change the slice.
	sectors() []string
	// stir keeps the game going from the server's side.
	stir(*runner)

	// loading comes before a load, and checkLoads is given its error. loaded is then shown the dump.
	loading(*runner)
	checkLoads(*runner, error)
	loaded(*runner, *dump)
	// dumpWorld returns a machine's world, or nil if the checks need none. checkpointed is shown that of a checkpoint.
	dumpWorld(*driver) *dump
	checkpointed(*runner, record.Ref, *dump)
	// committed is shown a record that the store has just taken, and delivering a batch before it is given out.
	committed(*write)
	delivering(*runner, *batch)
	removing(*runner, sector.Removal)
	machineFailed(*runner, error)
	closedCleanly(*runner)
	// removed is told of a sector whose log the store has just removed.
	removed(name string)

	// unsettled returns something that has yet to come to an end, or nil. checkEnd is called once there is none.
	unsettled() *Failure
	checkEnd()
}

// questEvery says that every seed which is a multiple of it plays the quest. The others play the sea.
const questEvery = 4

func (s *sim) chooseScenario(seed uint64) {
	if seed%questEvery == 0 {
		s.scenario = newQuest(s)
		return
	}
	s.checker = newChecker(s)
	s.scenario = s.checker
}
