package rules

import (
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/gotype"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file works out Game.StepHashes. Code cannot be compared between a server and a WebAssembly module, so it
// compares behaviour: each Control is run on made-up inputs and values among made-up neighbors, and each Simulate on what
// those steps spawn. A client runs no other Simulate, so one that only the server has does not count, unless it
// changes those spawns.

const (
	hashTrials = 128
	// A trial follows at most hashSpawns spawns, each for hashTicks.
	hashSpawns, hashTicks = 2, 3
	hashDelta             = time.Second / 16
)

// stepHasher runs the trials.
type stepHasher struct {
	*madeUp
	stepper *Stepper
	out     io.Writer
}

// StepHash returns the hash that a player is sent whose last input has a type, or is not known if that is nil.
// It is 0, which fits every client, if the game has several inputs and it could be any.
func (g *Game) StepHash(input *Definition) uint32 {
	if len(g.Inputs) == 1 {
		return g.StepHashes[0]
	}
	if at := slices.Index(g.Inputs, input); at >= 0 {
		return g.StepHashes[at]
	}
	return 0
}

// Matches reports whether a client with this game predicts as a server does that sends a hash.
func (g *Game) Matches(hash uint32) bool { return hash == 0 || slices.Contains(g.StepHashes, hash) }

// hashSteps returns the step hash of each input. It takes the engine of the dry run.
func hashSteps(e *Engine) (hashes []uint32) {
	if len(e.Game.Inputs) == 0 {
		return nil
	}
	h := &stepHasher{madeUp: newMadeUp(e.Game), stepper: e.NewBodyStepper()}
	h.stepper.madeUp, h.stepper.Delta = h.madeUp, hashDelta
	for _, input := range e.Game.Inputs {
		hash := fnv.New32a()
		h.out = hash
		h.writeInput(input)
		hashes = append(hashes, max(hash.Sum32(), 1))
	}
	return hashes
}

func (h *stepHasher) writeInput(input *Definition) {
	h.write(input.Name, input.Type.Schema.Append(nil))
	if input.step == nil {
		return
	}
	var predicted []string
	for _, t := range input.step.Predicts {
		r := h.game.FindReplicated(t)
		predicted = append(predicted, r.Name+r.Fingerprint())
	}
	slices.Sort(predicted)
	h.write(predicted)
	for h.trial = range hashTrials {
		// A marshaler of the game's may panic on a made-up value, and does so in every build alike.
		h.write(persist.Protect(func() error { h.try(input); return nil }) == nil)
	}
}

func (h *stepHasher) write(values ...any) {
	_, _ = fmt.Fprintln(h.out, values...) // a hash does not fail
}

func (h *stepHasher) try(input *Definition) {
	subject := Subject{Entity: h.own, Body: &Body{}}
	value, _ := input.encoder.Append(nil, h.value(h.own, input.Go, input.Name)) // or else it is a bad input
	h.isSpawn, h.isAlone = false, false
	outcome, err := h.stepper.Control(subject, input, value)
	h.writeStep(subject.Body, outcome, err)
	h.isSpawn = true
	for _, body := range slices.Clone(outcome.Bodies[:min(len(outcome.Bodies), hashSpawns)]) {
		h.follow(Subject{Entity: subject.Entity, Body: body})
	}
}

// follow simulates a spawn for a few ticks. It writes only what a client predicts: the values after each, and the end.
func (h *stepHasher) follow(subject Subject) {
	for range hashTicks {
		h.isAlone = false
		for _, step := range h.game.Simulations {
			if h.game.FindReplicated(step.Go) == nil || !h.stepper.Applies(subject, step) {
				continue
			}
			outcome, _ := h.stepper.Simulate(subject, step) // one that fails changes nothing
			// A later one may be the server's own test for hits, which must not count.
			h.isAlone = true
			if outcome.Destroyed {
				h.write("destroyed")
				return
			}
		}
		h.writeBody(subject.Body)
	}
}

// writeStep writes all that a player could be told of a step.
func (h *stepHasher) writeStep(body *Body, outcome *Outcome, err error) {
	h.write(err == nil, outcome.Destroyed, len(outcome.Bodies))
	h.writeBody(body)
	for _, spawned := range outcome.Bodies {
		h.writeBody(spawned)
	}
	for _, event := range outcome.Emitted {
		d := event.Definition
		if value, err := d.Decode(event.Value); err == nil && !d.ServerOnly {
			h.write(d.Name, digest(gotype.Of(d.Go), reflect.ValueOf(value).Elem()))
		}
	}
}

func (h *stepHasher) writeBody(body *Body) {
	var sum uint64 // which does not depend on the order
	for t, value := range body.All() {
		if r := h.game.FindReplicated(t); r != nil {
			sum += mix(digestText(r.Name), digest(gotype.Of(t), mem.ValueAt(t, value)))
		}
	}
	h.write(sum)
}

func mix(hash, part uint64) uint64 {
	hash = (hash ^ part) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29 + 1
}

func digestText(text string) (hash uint64) {
	for _, b := range []byte(text) {
		hash = mix(hash, uint64(b))
	}
	return hash
}

// digestFloat keeps about three digits, since processors may differ in the last. The odd numbers keep round values
// away from the edges at which the result changes.
func digestFloat(f float64) uint64 {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return math.MaxInt64
	}
	return uint64(int64(math.Floor(math.Asinh(f)*509.3 + 0.37)))
}

// digest returns a hash of the parts of a value that are sent.
func digest(t *gotype.Type, v reflect.Value) (hash uint64) {
	switch {
	case v.Kind() == reflect.Bool && v.Bool():
		return 1
	case v.CanInt():
		return uint64(v.Int())
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return digestFloat(v.Float())
	case v.CanComplex():
		return mix(digestFloat(real(v.Complex())), digestFloat(imag(v.Complex())))
	case v.Kind() == reflect.String:
		return digestText(v.String())
	case t.Kind == gotype.Pointer && !v.IsNil():
		return mix(1, digest(t.Elem, v.Elem()))
	case t.Kind == gotype.Struct:
		for _, f := range t.Fields {
			hash = mix(hash, digest(f.Type, v.Field(f.Index)))
		}
	case t.Kind == gotype.Slice || t.Kind == gotype.Array:
		for i := range v.Len() {
			hash = mix(hash, digest(t.Elem, v.Index(i)))
		}
	case t.Kind == gotype.Map:
		for key, value := range v.Seq2() {
			hash += mix(mix(1, digest(t.Key, key)), digest(t.Elem, value))
		}
	}
	return hash
}
