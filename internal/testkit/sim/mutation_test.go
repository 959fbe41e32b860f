package sim

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var mutate = flag.String("mutate", "", "try the mutations whose names match this pattern; each builds the simulator anew")

// mutation breaks a promise on purpose, by replacing some text that a file under internal has just once.
type mutation struct {
	name           string
	promise        Promise
	file, old, new string
}

var mutations = []mutation{
	{"an answer is sealed without its record", DurableFirst, "sector/batch.go", "m.finishRecord()\n\tif m.failure != nil", "if len(m.watchers.answers) == 0 { m.finishRecord() }\n\tif m.failure != nil"},
	{"a write through a copy is not logged", Recovery, "sector/log.go", "if m.failure == nil {\n\t\tm.fail(l.", "if false {\n\t\tm.fail(l."},
	{"a removed resource comes back", Recovery, "sector/log.go", "p.post(m.ledger)", "_ = p"},
	{"random numbers start again", Recovery, "sector/load.go", "m.engine.Random.UnmarshalBinary(state.Random)", "error(nil)"},
	{"what a reactor has read is rewound", BoundedRewind, "sector/log.go", "range tx.ReadEntities {", "range tx.ReadEntities[:0] {"},
	{"a deposed host reloads and writes", Fencing, "server/claim/claim.go", "!= h.ID", `== ""`},
	{"pruning takes a record too many", SoundLog, "server/history/sweep.go", "first.Sequence+1", "first.Sequence+2"},
	{"event numbers start again", SoundLog, "sector/load.go", "state.At, state.Events,", "state.At, 0,"},

	{"a result is not remembered", CommandOnce, "sector/command.go", "c.Result = result\n\t\tm.results.Remember(c.ID, result)", "c.Result = result"},
	{"a forgotten id runs again", CommandOnce, "sector/results/book.go", "b.forgotten.add(own[0])", ""},
	{"a command overtakes one that is lost", CommandOrder, "sector/results/book.go", "case before == 0:", "case false:"},
	{"a command overtakes one that has moved", CommandOrder, "sector/results/book.go", " || before == game.Moved", ""},
	{"a key in transit is not found", CommandAnswered, "sector/command.go", " || m.world.KeyInTransit(c.Subject)", ""},
	{"a timer drifts", TimerOnce, "sector/timers.go", "m.emitAt(t.Now(),", "m.emitAt(m.engine.Now,"},
	{"a tree arrives without its timers", TimerOnce, "sector/handoff_arrive.go", "range timers {", "range timers[:0] {"},
	{"a timer loses track of its tree", TimerOnce, "sector/handoff/machine.go", "m.offeredFloor(out)", "out.Floor()"},
	{"a timer loses a tree that goes further", TimerOnce, "sector/handoff_timers.go", "t.relay(&trail)", ""},
	{"a timer fails unheard", TimerOnce, "sector/effects.go", "m.announce(failureOf(event.Value, timer, err))", ""},
	{"a clock that is a year ahead is believed", WrongClock, "sector/clock.go", "!c.Live || !hasTimers", "true"},
	{"a timer crosses between clocks unshifted", WrongClock, "sector/timer/timer.go", "t.Due.Add(d), t.Since.Add(d)", "t.Due, t.Since"},
	{"a parcel is not stored", TreeOnce, "sector/handoff/machine.go", "o.Number), parcel)", "o.Number), nil)"},
	{"a verdict is not stored", TreeOnce, "sector/handoff/machine.go", "verdict.Append(nil))", "nil)"},
	{"a time-out overrules a verdict", TreeOnce, "sector/handoff/machine.go", "if !judged {\n\t\tif offer.Refuse", "if !judged || offer.Refuse {\n\t\tif offer.Refuse"},
	{"verdicts are pruned too early", TreeOnce, "sector/handoff/machine.go", "m.offeredFloor(out)", "o.Number"},
	{"an edge between trees in transit is lost", TreeWhole, "sector/handoff_conclude.go", "range members {", "range members[:0] {"},
	{"a message keeps its ids", MessageOnce, "sector/handoff_arrive.go", "func(ecs.Entity) ecs.Entity { return 0 }", "func(e ecs.Entity) ecs.Entity { return e }"},
	{"a refund is tried only once", MessageOnce, "sector/announce.go", "m.setRetry(timer.Timer{ID: m.engine.Timers, Event: event.Value}, about)", ""},

	{"an input is forgotten in a handoff", InputOrder, "sector/pilots.go", "inputs.Position{Stream: stored.Stream, Number: stored.Consumed}", "inputs.Position{Stream: stored.Stream}"},
	{"an input is not waited for", InputOrder, "sector/inputs/buffer.go", "if !b.hasNext() && !b.stopped {", "if len(b.waiting) == 0 && !b.stopped {"},
	{"an input is lost at a border", InputOrder, "sector/pilots.go", "p.buffer.Arrive(p.progress)", "p.buffer.Attach(p.progress)"},
	{"an input too many is applied", InputPace, "sector/steps.go", "changed = m.stepPilot(p) || changed", "changed = m.stepPilot(p) && p.buffer.Slack() > 0 && m.stepPilot(p)"},
	{"an input gains time at a border", InputPace, "sector/inputs/buffer.go", "b.justArrived = true", ""},
	{"an input is waited for without end", InputGap, "sector/inputs/buffer.go", "b.waited++", ""},
	{"an input that has fired is rewound", StepOnce, "sector/steps.go", "m.log.journal.Touch(e)", ""},
	{"an input's state is one behind", Prediction, "replication/predict/predictor.go", "p.pending[used].Number <= state.Consumed", "p.pending[used].Number < state.Consumed"},
	{"a state is compared with the wrong prediction", Prediction, "replication/predict/predictor.go", "expected = p.pending[used].expected", "expected = p.pending[0].expected"},

	{"a call that panics is kept", Atomicity, "sector/edit.go", `m.fail(m.callEdit("Do", e))`, `_ = m.callEdit("Do", e)`},
	{"no entity is set aside", RunsOn, "sector/quarantine.go", "maxPanics = 3", "maxPanics = 1 << 20"},
	{"waiting work is lost in a crash", WorkOnce, "sector/load.go", "return m.backlog.Restore()", "return nil"},
	{"an Exit is lost in a reload", WorkOnce, "sector/load.go", "m.memory.volatiles.restore(m.systems, m.log.head.Sequence)", "m.memory.volatiles = volatiles{}"},
	{"a tree leaves before its Enter", WorkOnce, "sector/handoff_depart.go", "err = m.finishTree(root)", ""},
	{"a clean stop leaves work undone", WorkOnce, "sector/systems.go", "for round := 0; ", "for round := 0; false && "},
	{"a Delta loses time", Deltas, "sector/log.go", "m.backlog.StoreClocks()", ""},
	{"the log hides that reactors have run", Replay, "sector/log.go", "Reacted: l.reacted", "Reacted: false"},

	{"a change of roles is missed", MirrorView, "sector/watch.go", "if player == w.admitted {", "if w.admitted != nil {"},
	{"players hear of no event", Audiences, "sector/log.go", ".AfterCommit(tx.Emitted...)", ".AfterCommit()"},
	{"a tree's id in a closed sector is told", Admission, "sector/handoff.go", "Players: seeing}", "Players: append(seeing, v.players...)}"},
	{"nobody leaves in a crash", Presence, "sector/systems.go", "m.emitLeft()", ""},
	{"an older release claims a sector", ChangedTypes, "server/claim/claim.go", "cmp.Or(h.canFollow(state.Ledger), h.Release.CanRead(state.World))", "cmp.Or[error]()"},
}

// questMutations break what only the quest uses.
var questMutations = []mutation{
	{"a home forgets that an avatar is out", AvatarOnce, "sector/home.go", "m.setPhase(p, home.Out)", "m.setPhase(p, home.AtRest)"},
	{"a home keeps an avatar that has returned", AvatarOnce, "sector/home_parking.go", "m.home.vault.Drop(chain, false)", ""},
	{"a home is not told of an avatar's end", AvatarOnce, "sector/avatars.go", "r.keys[key] && !m.world.KeyInTransit(key)", "false"},
	{"a parked avatar's mail is lost", LetterOnce, "sector/home_parking.go", "range mailOf(chain) {", "range mailOf(chain)[:0] {"},
	{"a letter that waits is not stored", LetterOnce, "sector/letters.go", "m.ledger.Put(w.key(), parcel)", ""},
	{"a parked avatar loses its timers", TimerOnce, "sector/home_parking.go", "range link.Contents.Timers {", "range link.Contents.Timers[:0] {"},
	{"a parked timer goes by a wrong clock", TimerOnce, "sector/home_parking.go", "t.Shifted(-link.Lead)", "t.Shifted(m.config.Clock.Lead - link.Lead)"},
	{"an erasure spares a parked avatar", Erasure, "sector/home_erasure.go", "m.home.vault.Drop(chain, true)", "chain = nil"},
	{"a closing sector sends back only avatars", Removal, "sector/closing.go", "if len(trees) == 0 {", `if !slices.ContainsFunc(slices.Collect(maps.Keys(trees)), func(e ecs.Entity) bool { return m.isAvatarKey(m.world.Key(e)) }) {`},
	{"a sector is removed before its peers know", Removal, "sector/handoff/phase.go", "b.Phase == Finishing && len(b.Out) == 0", "b.Phase == Finishing"},
	{"a late offer begins a channel again", Removal, "sector/handoff/channel.go", "case offer.Epoch == m.Epoch || wasWelcomed && offer.Epoch == welcomed:", "case true:"},
	{"a join overfills an instance", Capacity, "sector/guests.go", "taken > kind.Capacity", "taken > kind.Capacity+1"},
	{"a home takes types that it cannot load", ChangedTypes, "sector/home_parking.go", `m.checkTypes("parking", state, events)`, `m.checkTypes("parking", state[:0], events)`},
}

// apply returns the absolute path of the mutation's file, and the text that it is to have.
func (m mutation) apply(t *testing.T) (path, text string) {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", m.file))
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if count := strings.Count(string(source), m.old); count != 1 {
		t.Fatalf("internal/%s has %q %d times, and not once. Mend the mutation %q, and try it with -mutate", m.file, m.old, count, m.name)
	}
	return path, strings.Replace(string(source), m.old, m.new, 1)
}

// mutationSeeds is how many seeds the simulator has to notice a mutation.
const mutationSeeds = "1000"

// TestMutations checks that each mutation still fits the source. With -mutate, it checks that the simulator finds
// the promise broken.
func TestMutations(t *testing.T) {
	chosen := regexp.MustCompile(*mutate)
	for _, m := range slices.Concat(mutations, questMutations) {
		t.Run(m.name, func(t *testing.T) {
			path, text := m.apply(t)
			if *mutate == "" || !chosen.MatchString(m.name) {
				return
			}
			test := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay(t, path, text), ".",
				"-run", "^TestSchedules$", "-seeds", mutationSeeds, "-promise", string(m.promise),
				fmt.Sprint("-quest=", slices.Contains(questMutations, m)))
			output, _ := test.CombinedOutput() // it is meant to fail
			caught := regexp.MustCompile(`seed \d+: ` + string(m.promise) + ` is broken.*`).Find(output)
			if caught == nil {
				t.Fatalf("%s is not found broken:\n%s", m.promise, output)
			}
			t.Logf("%s", caught)
		})
	}
}

// overlay returns a file for go's flag -overlay, by which a source file has another text.
func overlay(t *testing.T, path, text string) string {
	t.Helper()
	dir := t.TempDir()
	mutated, listing := filepath.Join(dir, "mutated.go"), filepath.Join(dir, "overlay.json")
	replacements, err := json.Marshal(map[string]any{"Replace": map[string]string{path: mutated}})
	if err == nil {
		err = os.WriteFile(mutated, []byte(text), 0o600)
	}
	if err == nil {
		err = os.WriteFile(listing, replacements, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return listing
}
