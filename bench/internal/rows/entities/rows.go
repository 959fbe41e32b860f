// Package entities has the rows whose loops need no package of Orrery but ecs, with their hand-written baselines.
package entities

// The sides of the basic rows. docs/performance.md says what each measures.
var (
	Iterate            = iterating(SpawnEach, advanceRows)
	IterateChunks      = iterating(SpawnEach, advanceChunks)
	Iterate32          = iterating(spawnArchetypes, advanceRows)
	IterateForest      = iterating(SpawnForest, advanceRows)
	IterateSlices      = iteratingSlices(advanceSlices)
	IterateLarge       = iteratingQuery(SpawnEach, writeVelocity, steerRows)
	IterateLargeSlices = iteratingSlices(steerSlices)
	Get                = newWorldEachRound(getRound)
	Spawn              = spawning(SpawnEach)
	SpawnBatch         = spawning(spawnBatch)
	AddRemove          = newWorldEachRound(addRemoveRound)
	Destroy            = newWorldEachRound(destroyRound)
	ForestBuild        = newWorldEachRound(forestBuildRound)
	ForestBytes        = newWorldEachRound(forestBytesRound)
	Reparent           = newWorldEachRound(reparentRound)
	Cascade            = newWorldEachRound(cascadeRound)
	OneWorker          = orbiting(1)
	TwoWorkers         = orbiting(2)
)
