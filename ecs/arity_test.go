package ecs_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/orrery/orrery/ecs"
)

// The sizes differ, so that a column taken for its neighbour shows.
type (
	c1 int8
	c2 int64
	c3 int16
	c4 int32
	c5 int8
	c6 int64
	c7 int16
	c8 int32
)

// The variants share no interface, so the test calls them through reflection.
var arities = [][2]any{
	{ecs.NewSpawner1[c1], ecs.NewQuery1[c1]},
	{ecs.NewSpawner2[c1, c2], ecs.NewQuery2[c1, c2]},
	{ecs.NewSpawner3[c1, c2, c3], ecs.NewQuery3[c1, c2, c3]},
	{ecs.NewSpawner4[c1, c2, c3, c4], ecs.NewQuery4[c1, c2, c3, c4]},
	{ecs.NewSpawner5[c1, c2, c3, c4, c5], ecs.NewQuery5[c1, c2, c3, c4, c5]},
	{ecs.NewSpawner6[c1, c2, c3, c4, c5, c6], ecs.NewQuery6[c1, c2, c3, c4, c5, c6]},
	{ecs.NewSpawner7[c1, c2, c3, c4, c5, c6, c7], ecs.NewQuery7[c1, c2, c3, c4, c5, c6, c7]},
	{ecs.NewSpawner8[c1, c2, c3, c4, c5, c6, c7, c8], ecs.NewQuery8[c1, c2, c3, c4, c5, c6, c7, c8]},
}

func call(receiver reflect.Value, method string, args ...reflect.Value) []reflect.Value {
	return receiver.MethodByName(method).Call(args)
}

// spawnThree spawns one entity and then a batch of two. Component k of the i-th
// holds 10*i + k.
func spawnThree(spawner reflect.Value) (ids, error) {
	e := make(ids, 3)
	one, batch := []reflect.Value{}, []reflect.Value{reflect.ValueOf(e[1:])}
	for component := range spawner.MethodByName("Spawn").Type().Ins() {
		values := reflect.MakeSlice(reflect.SliceOf(component), 3, 3)
		for i := range 3 {
			values.Index(i).SetInt(int64(10*i + len(one)))
		}
		one, batch = append(one, values.Index(0)), append(batch, values.Slice(1, 3))
	}
	spawned := call(spawner, "Spawn", one...)
	e[0] = spawned[0].Interface().(ecs.Entity)
	oneErr, _ := spawned[1].Interface().(error)
	batchErr, _ := call(spawner, "SpawnBatch", batch...)[0].Interface().(error)
	return e, errors.Join(oneErr, batchErr)
}

func TestEveryArity(t *testing.T) {
	for n, constructors := range arities {
		t.Run(strconv.Itoa(n+1), func(t *testing.T) {
			eitherWay(t, func(t *testing.T, w *ecs.World, do func(func() error)) {
				w.Spawn(c8(0), c7(0), c6(0), c5(0), c4(0), c3(0), c2(0)) // registers in reverse, and matches no query
				world := []reflect.Value{reflect.ValueOf(w)}
				spawner, query := reflect.ValueOf(constructors[0]).Call(world)[0], reflect.ValueOf(constructors[1]).Call(world)[0]
				var e ids
				do(func() (err error) { e, err = spawnThree(spawner); return err })

				bump := func(id ecs.Entity, k, round int, value reflect.Value) {
					equal(t, "value", int(value.Int()), 10*slices.Index(e, id)+k+round)
					value.SetInt(value.Int() + 1)
				}
				for id, row := range call(query, "All")[0].Seq2() {
					for k, pointer := range call(row, "Get") {
						bump(id.Interface().(ecs.Entity), k, 0, pointer.Elem())
					}
				}
				for entities, chunk := range call(query, "Chunks")[0].Seq2() {
					same(t, "entities of the chunk", entities.Interface().(ids), e...)
					for k, column := range call(chunk, "Get") {
						for i := range column.Len() {
							bump(e[i], k, 1, column.Index(i))
						}
					}
				}
				for i, id := range e {
					names := first(w.Components(id))
					equal(t, "components", len(names), n+1)
					for k, name := range names {
						equal(t, name, fmt.Sprint(first(w.Read(id, name))), strconv.Itoa(10*i+k+2))
					}
				}
				for _, method := range []string{"All", "Chunks"} {
					for range call(query, method)[0].Seq2() {
						equal(t, "deferred in "+method, w.Deferred(), true)
						break
					}
					equal(t, "deferred after a break from "+method, w.Deferred(), false)
				}
			})
		})
	}
}
