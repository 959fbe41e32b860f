package ecs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
)

func TestEachHookOfABatchRunsOnceWhicheverPanics(t *testing.T) {
	const want = "a0 b0 s0 a1 b1 s1 a2 b2 s2 r1 q1 e1 r2 q2 e2 r0 q0"
	for _, panics := range append(strings.Fields(want), want) {
		w, reported := newReportingWorld(t)
		health := ecs.Of[Health](w)
		var calls []string
		hook := func(name string) func(ecs.Entity, *Health) {
			return func(_ ecs.Entity, value *Health) {
				call := fmt.Sprint(name, *value)
				calls = append(calls, call)
				if strings.Contains(panics, call) {
					panic(call)
				}
			}
		}
		health.OnAdd(hook("a"))
		health.OnAdd(hook("b"))
		health.OnSet(hook("s"))
		health.OnRemove(hook("r"))
		health.OnRemove(hook("q"))
		ecs.RelationOf[ecs.ChildOf](w).OnRemove(func(child, _ ecs.Entity, _ *ecs.ChildOf) {
			value, _ := health.Get(child)
			hook("e")(child, &value)
		})
		e := make([]ecs.Entity, 3)
		must(t, w.SpawnBatch(e, []Health{0, 1, 2}))
		must(t, w.SetParent(e[1], e[0]))
		must(t, w.SetParent(e[2], e[0]))
		must(t, w.Destroy(e[0]))
		equal(t, "calls when "+panics+" panics", strings.Join(calls, " "), want)
		equal(t, "reports", len(*reported), len(strings.Fields(panics)))
	}
}
