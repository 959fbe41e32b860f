package ecs

import (
	"github.com/orrery/orrery/internal/world/core"
)

// beginBatch is core.Spawner.Begin for slices of values that have the given lengths. It returns no columns if it
// fails, or if there is nothing to spawn.
func beginBatch(s *core.Spawner, ids []Entity, lengths ...int) (columns *core.Columns, row uint32, err error) {
	for i, length := range lengths {
		if err := core.CheckBatchLength(i, length, len(ids)); err != nil {
			return nil, 0, err
		}
	}
	if len(ids) == 0 {
		return nil, 0, nil
	}
	return s.Begin("SpawnBatch", ids)
}
