package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orrery/orrery/bench/internal/cputime"
	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/rows/ark"
	"github.com/orrery/orrery/bench/internal/rows/borders"
	"github.com/orrery/orrery/bench/internal/rows/commands"
	"github.com/orrery/orrery/bench/internal/rows/entities"
	"github.com/orrery/orrery/bench/internal/rows/hosted"
	"github.com/orrery/orrery/bench/internal/rows/inputs"
	"github.com/orrery/orrery/bench/internal/rows/instances"
	"github.com/orrery/orrery/bench/internal/rows/logged"
	"github.com/orrery/orrery/bench/internal/rows/parked"
	"github.com/orrery/orrery/bench/internal/rows/poses"
	"github.com/orrery/orrery/bench/internal/rows/prediction"
	"github.com/orrery/orrery/bench/internal/rows/replicate"
	"github.com/orrery/orrery/bench/internal/rows/restart"
	"github.com/orrery/orrery/bench/internal/rows/saves"
	"github.com/orrery/orrery/bench/internal/rows/space"
	"github.com/orrery/orrery/bench/internal/rows/systems"
	"github.com/orrery/orrery/bench/internal/rows/trees"
	"github.com/orrery/orrery/bench/internal/rows/vector"
	"github.com/orrery/orrery/bench/internal/rows/watch"
	"github.com/orrery/orrery/bench/internal/trial"
)

// A workload is one row of the report.
type workload struct {
	name    string
	unit    unit
	target  float64 // the highest good ratio, or the highest good figure if there is no baseline
	rounds  int
	against string // what the baseline is; empty if there is none
	cases   []pair // if there are several, the row gives the one with the worst ratio
}

// A pair is Orrery's way and the baseline's way to do the same work.
type pair struct {
	name     string // empty if it is the row's only case
	orrery   trial.Setup
	baseline trial.Setup // nil if there is none, or if a peer runs it
}

func sides(orrery, baseline trial.Setup) []pair { return []pair{{"", orrery, baseline}} }

const (
	againstSlices    = "Go slices"
	againstEnTT      = "EnTT"
	againstFlatArray = "flat array"
	againstPropagate = "propagate"
	againstOneWorker = "1 worker"
	againstRaw       = "raw components"
	againstGob       = "gob"
	againstColyseus  = "Colyseus"
	againstEcho      = "bare echo"
	againstRead      = "bare read"
	againstBare      = "bare worlds"
	againstArk       = "Ark"
	againstSpawners  = "spawners"
	againstDirect    = "outside a system"
	againstSparseSet = "sparse set"
	againstParents   = "parent index"
	againstSorting   = "sort and merge"
	againstLists     = "plain lists"
	againstGraph     = "scene graph"
	againstNoChurn   = "no churn"
	againstSmall     = "small sector"
	againstBareWorld = "bare world"
	againstGrid      = "uniform grid"
	againstRebuild   = "rebuilt grid"
	againstNoMargin  = "no margin"
	againstTenth     = "a tenth as many"
	againstFresh     = "fresh world"
)

// The shorter a round, the more of them it takes to find one that nothing disturbed.
const (
	minRounds  = 5
	someRounds = 25
	manyRounds = 200
)

// A unit turns the cost of a whole round into the figure that is reported.
type unit struct {
	name    string
	divisor func(size int) int
}

func wholeSize(size int) int { return size }

var (
	nsPerEntity      = unit{"ns/entity", wholeSize}
	nsPerReparent    = unit{"ns/reparent", input.ReparentCount}
	usPerPass        = unit{"us/pass", func(int) int { return 1000 }}
	usPerTick        = unit{"us/tick", func(size int) int { return 1000 * hosted.Ticks(size) }}
	bytesPerChange   = unit{"bytes/entity", func(size int) int { return replicate.TrooperCount(size) / 10 }}
	bytesPerMove     = unit{"bytes/entity", logged.Moves}
	bytesPerShip     = unit{"bytes/ship", logged.Ships}
	usPerFrame       = unit{"us/tick", usPerPass.divisor}
	nsPerCommand     = unit{"ns/command", commands.Count}
	nsPerInput       = unit{"ns/input", inputs.Count}
	bytesPerMinute   = unit{"bytes/minute", func(int) int { return 1 }}
	nsPerSearch      = unit{"ns/search", space.Searches}
	nsPerGet         = unit{"ns/get", input.CachedGets}
	nsPerToggle      = unit{"ns/toggle", entities.ToggleCount}
	nsPerChange      = unit{"ns/change", systems.InboxChanges}
	nsPerStored      = unit{"ns/entity", restart.Entities}
	usPerWatchedTick = unit{"us/tick", func(int) int { return 1000 * watch.Ticks }}
	usPerGridTick    = unit{"us/tick", func(int) int { return 1000 * borders.Ticks }}
	usPerCommand     = unit{"us/command", func(size int) int { return 1000 * watch.Commands(size) }}
	bytesPerEntity   = unit{"bytes/entity", wholeSize}
	perThousandSteps = unit{"in 1000 steps", func(int) int { return 1 }}
	bytesInAll       = unit{"bytes", func(int) int { return 1 }}
	bytesPerNode     = unit{"bytes/node", wholeSize}
)

// workloads returns every row that this system can measure. docs/performance.md says what each measures.
func workloads() []workload {
	churn := &instances.Churn{}
	all := []workload{
		{"iterate", nsPerEntity, 1.10, manyRounds, againstSlices, sides(entities.Iterate, entities.IterateSlices)},
		{"iterate-chunks", nsPerEntity, 1.05, manyRounds, againstSlices, sides(entities.IterateChunks, entities.IterateSlices)},
		{"iterate-32", nsPerEntity, 1.15, manyRounds, againstSlices, sides(entities.Iterate32, entities.IterateSlices)},
		{"iterate-forest", nsPerEntity, 1.10, manyRounds, againstSlices, sides(entities.IterateForest, entities.IterateSlices)},
		{"iterate-large", nsPerEntity, 1.15, manyRounds, againstSlices, sides(entities.IterateLarge, entities.IterateLargeSlices)},
		{"iterate-watched", nsPerEntity, 3, manyRounds, againstSlices, sides(entities.IterateWatched, entities.IterateSlices)},
		{"get", nsPerEntity, 1.4, someRounds, againstEnTT, sides(entities.Get, nil)},
		{"spawn", nsPerEntity, 0.65, someRounds, againstEnTT, sides(entities.Spawn, nil)},
		{"spawn-batch", nsPerEntity, 0.3, someRounds, againstEnTT, sides(entities.SpawnBatch, nil)},
		{"add-remove", nsPerEntity, 1.9, someRounds, againstEnTT, sides(entities.AddRemove, nil)},
		{"destroy", nsPerEntity, 0.45, someRounds, againstEnTT, sides(entities.Destroy, nil)},
		{"forest-build", nsPerEntity, 1.0, someRounds, againstEnTT, sides(entities.ForestBuild, nil)},
		{"forest-bytes", bytesPerNode, 110, minRounds, "", sides(entities.ForestBytes, nil)},
		{"reparent", nsPerReparent, 2.0, someRounds, againstEnTT, sides(entities.Reparent, nil)},
		{"cascade", nsPerEntity, 0.5, someRounds, againstEnTT, sides(entities.Cascade, nil)},
		{"move", nsPerEntity, 0.9, someRounds, againstEnTT, sides(trees.Move, nil)},
		{"propagate", nsPerEntity, 0.8, 2 * someRounds, againstFlatArray, sides(poses.All, poses.AllFlat)},
		{"propagate-sparse", usPerPass, 0.05, 2 * someRounds, againstPropagate, sides(poses.Sparse, poses.SparseBaseline)},
		{"propagate-churn", usPerPass, 1.5, 2 * someRounds, againstPropagate, sides(poses.Churn, poses.ChurnBaseline)},
		{"parallel", nsPerEntity, 0.6, someRounds, againstOneWorker, sides(entities.TwoWorkers, entities.OneWorker)},
		{"save", nsPerEntity, 0.4, someRounds, againstGob, sides(saves.Save, saves.SaveGob)},
		{"load", nsPerEntity, 1.0, someRounds, againstGob, sides(saves.Load, saves.LoadGob)},
		{"hosted-tick", usPerTick, 1.5, minRounds, againstBare, sides(hosted.OnHost, hosted.OnBareWorlds)},
		{"replicate-bytes", bytesPerChange, 0.72, minRounds, againstColyseus, sides(replicate.Bytes, nil)},
		{"replicate-fanout", usPerFrame, 0.1, someRounds, againstColyseus, sides(replicate.Fanout, nil)},
		{"commands", nsPerCommand, 2.5, minRounds, againstEcho, sides(commands.ToHost, commands.ToEcho)},

		{"get-cached", nsPerGet, 0.9, manyRounds, againstArk, sides(entities.GetCached, ark.GetCached)},
		{"spawn-values", nsPerEntity, 5, someRounds, againstSpawners, sides(entities.SpawnValues, entities.SpawnWithSpawner)},
		{"spawn-wide", nsPerEntity, 1.0, someRounds, againstArk, sides(entities.SpawnWide, ark.SpawnWide)},
		{"deferred", nsPerEntity, 2.5, someRounds, againstDirect, []pair{
			{"spawn", systems.Spawn.InSystem, systems.Spawn.Outside},
			{"add", systems.Add.InSystem, systems.Add.Outside},
			{"remove", systems.Remove.InSystem, systems.Remove.Outside},
			{"destroy", systems.Destroy.InSystem, systems.Destroy.Outside},
		}},
		{"batch-add-remove", nsPerEntity, 1.0, someRounds, againstArk, sides(entities.BatchAddRemove, ark.BatchAddRemove)},
		{"batch-destroy", nsPerEntity, 1.0, someRounds, againstArk, sides(entities.BatchDestroy, ark.BatchDestroy)},
		{"tag-toggle", nsPerToggle, 2, 2 * someRounds, againstSparseSet, sides(entities.TagToggle, entities.TagToggleSparseSet)},
		{"related", nsPerEntity, 4, 2 * someRounds, againstParents, sides(entities.Related, entities.RelatedByIndex)},
		{"projection", nsPerEntity, 5, 2 * someRounds, againstParents, sides(entities.Projection, entities.ProjectionByIndex)},
		{"ordered", nsPerEntity, 2.5, someRounds, againstSorting, sides(entities.Ordered, entities.OrderedByHand)},
		{"inbox", nsPerChange, 5, 2 * someRounds, againstLists, sides(systems.Inbox, systems.InboxLists)},
		{"move-ship", nsPerEntity, 1.5, someRounds, againstGraph, sides(trees.MoveShips, trees.MoveShipsInGraph)},
		{"restore-ship", nsPerEntity, 0.6, someRounds, againstSpawners, sides(trees.RestoreShips, trees.BuildShips)},
		{"propagate-aged", nsPerEntity, 1.4, someRounds, againstFresh, sides(poses.Aged, poses.Fresh)},
		{"iterate-vector", nsPerEntity, 0.6, manyRounds, againstSlices, sides(vector.Iterate, vector.IterateSlices)},
		{"spatial-radius", nsPerSearch, 1.2, someRounds, againstGrid, sides(space.Radius, space.RadiusInGrid)},
		{"spatial-update", usPerPass, 0.3, 2 * someRounds, againstRebuild, sides(space.Update, space.RebuildGrid)},

		{"watch-churn", usPerWatchedTick, 1.3, minRounds, againstNoChurn, []pair{
			{"players move", watch.Churn{}.With, watch.Churn{}.Without},
			{"a tenth moves", watch.Churn{Crowd: true}.With, watch.Churn{Crowd: true}.Without},
		}},
		{"watch-command", usPerCommand, 1.5, minRounds, againstSmall, []pair{
			{"sees all", watch.Command{}.InLarge, watch.Command{}.InSmall},
			{"Nearby", watch.Command{Nearby: true}.InLarge, watch.Command{Nearby: true}.InSmall},
		}},
		{"watch-bytes", bytesPerEntity, 1.5, minRounds, againstBareWorld, []pair{
			{"sees all", watch.Heap{}.Watched, watch.Heap{}.Bare},
			{"Nearby", watch.Heap{Nearby: true}.Watched, watch.Heap{Nearby: true}.Bare},
		}},
		{"restart", nsPerStored, 1.2, minRounds, againstSpawners, sides(restart.FromCheckpoint, restart.WithSpawners)},

		{"log-motion", bytesPerMove, 12, minRounds, "", sides(logged.Motion, nil)},
		{"log-handoff", bytesPerShip, 1.0, minRounds, againstRaw, []pair{
			{"4 a tick", logged.Handoffs(4), logged.RawShips},
			{"20 a tick", logged.Handoffs(20), logged.RawShips},
		}},

		{"input-log", bytesPerMinute, 1000, minRounds, "", sides(inputs.Logged, nil)},
		{"input-cost", nsPerInput, 1.5, minRounds, againstRead, sides(inputs.ToHost, inputs.ToReader)},
		{"predict-error", perThousandSteps, 1, minRounds, "", sides(prediction.Corrections, nil)},

		{"border-log", bytesPerMinute, 1000, minRounds, "", sides(borders.Logged, nil)},
		{"border-tick", usPerGridTick, 1.3, minRounds, againstNoMargin, sides(borders.WithMargin, borders.WithoutMargin)},
		{"parked-bytes", bytesPerEntity, 100, 1, "", sides(parked.Heap, nil)},
		{"instance-churn", bytesInAll, 1.2, minRounds, againstTenth, []pair{
			{"heap", churn.Heap(false), churn.Heap(true)},
			{"data folder", churn.Folder(false), churn.Folder(true)},
		}},
	}
	return slices.DeleteFunc(all, func(w workload) bool { return w.against == againstRead && !cputime.Available })
}

// arkSides has what --ark runs as a third side, by row.
var arkSides = map[string]trial.Setup{
	"iterate":        ark.Iterate,
	"iterate-chunks": ark.IterateChunks,
	"iterate-32":     ark.Iterate32,
	"iterate-forest": ark.IterateForest,
	"get":            ark.Get,
	"spawn":          ark.Spawn,
	"spawn-batch":    ark.SpawnBatch,
	"add-remove":     ark.AddRemove,
	"destroy":        ark.Destroy,
	"forest-build":   ark.ForestBuild,
	"forest-bytes":   ark.ForestBytes,
	"reparent":       ark.Reparent,
	"cascade":        ark.Cascade,
}

// choose returns the named workloads in the order of all, or all of them if none is named.
func choose(all []workload, only []string) ([]workload, error) {
	var known []string
	var chosen []workload
	for _, w := range all {
		known = append(known, w.name)
		if len(only) == 0 || slices.Contains(only, w.name) {
			chosen = append(chosen, w)
		}
	}
	for _, name := range only {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("--only: unknown workload %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}
