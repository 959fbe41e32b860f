// Bench measures Orrery through its public API, beside a baseline for each workload.
//
//	go run ./bench [--only a,b] [--json | --markdown] [--ark] [--entt DIR] [--colyseus DIR] [--rounds N] [--size N] [--cpuprofile FILE]
//
// A workload and its baseline take turns, a round at a time, and each keeps its best
// round. After every round both must give the same checksum of what they computed.
// The ratio is Orrery's figure over the baseline's, so lower is better. Rows whose
// baseline is EnTT need g++ and --entt; without the flag they give Orrery's figure alone.
// Those of Colyseus likewise need Node and --colyseus. With --ark, the basic rows run Ark as a third side.
//
// # Adding a row
//
// Write a [trial.Setup] for each side and list them in [workloads]. For an EnTT baseline, also
// add a function under the row's name to entt/baseline.cpp. Put each timed loop in a
// function of its own, marked go:noinline, so that it is compiled as a user's system
// would be and a profile can focus on it. The code around that loop hands no errors up: it
// passes them to package must, which ends the run.
//
// The sides go in the package under internal/rows that imports just the public packages that the loop
// needs. Go can inline a function only if the imports of the calling package carry its body, so a loop
// that sits beside further imports may be faster than a user's. imports_test.go lists what each may import.
package main
