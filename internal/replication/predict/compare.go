package predict

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/transform"
)

// This file takes the server's values, and compares them with the predicted ones.

// Correction is a state that was not as predicted.
type Correction struct {
	// Input is the last that the state had consumed.
	Input uint64
	// Type is the name of the first component that differed, and Field the path of its first leaf that did.
	// Field is empty if only one side had the component.
	Type, Field string
}

// Corrections returns how many states have differed from the prediction, and the last that did.
func (p *Predictor) Corrections() (count int, last Correction) {
	return p.corrections, p.lastCorrection
}

// An expectation is the hero after some input. The zero value means that this is not known.
type expectation struct {
	// values has the encoding of each of the game's predicted types, or nil for one that the hero lacks.
	values   [][]byte
	position geom.Vec3
}

// expect returns the hero as it is, in the memory of an expectation that is no longer needed.
func (p *Predictor) expect(e expectation) expectation {
	if e.values == nil {
		e.values = make([][]byte, len(p.game.Predicted))
	}
	for i, r := range p.game.Predicted {
		e.values[i] = p.hero.appendEncoded(e.values[i][:0], r)
	}
	pose, _ := p.hero.local()
	e.position = pose.Position
	return e
}

// takeValues gives the hero the exact values of a state. It lacks the predicted types that are not among them.
func (p *Predictor) takeValues(manifest []*protocol.Type, values []protocol.ExactValue) error {
	for _, r := range p.game.Predicted {
		var value mem.Ptr
		if at := slices.IndexFunc(values, func(v protocol.ExactValue) bool { return manifest[v.Type].Name == r.Name }); at >= 0 {
			var err error
			value, err = p.hero.Mirror.DecodeExact(r, values[at].Value)
			if err != nil {
				return fmt.Errorf("%s: %w", r.Name, err)
			}
		}
		p.hero.values.Set(r.Go, value)
	}
	return nil
}

// compare counts a correction if the hero is not as expected. moved means that it has changed sectors since, and so have
// the ids in its values.
func (p *Predictor) compare(input uint64, expected, actual expectation, moved bool) {
	for i, r := range p.game.Predicted {
		want, got := expected.values[i], actual.values[i]
		field, differs := "", (want == nil) != (got == nil)
		if !differs && !bytes.Equal(want, got) {
			field, differs = firstDifference(r, want, got, moved)
		}
		inPosition := r.Go == reflect.TypeFor[transform.Local]() && strings.HasPrefix(field, "Position.")
		if differs && (!inPosition || !p.hasWrapped(expected.position, actual.position)) {
			p.corrections++
			p.lastCorrection = Correction{Input: input, Type: r.Name, Field: field}
			return
		}
	}
}

// firstDifference returns the path of the first leaf in which two values differ.
func firstDifference(r *rules.ReplicatedType, a, b []byte, ignoreEntities bool) (path string, differs bool) {
	take := func(leaf *protocol.Leaf, value []byte) (part, rest []byte) {
		value = value[leaf.Padding:]
		part = protocol.TakeValue(leaf.Schema, wire.NewReader(value))
		return part, value[len(part):]
	}
	for i := range r.Leaves {
		leaf := &r.Leaves[i]
		var inA, inB []byte
		inA, a = take(leaf, a)
		inB, b = take(leaf, b)
		if ignoreEntities && leaf.Schema.HasEntities() {
			continue
		}
		if !bytes.Equal(inA, inB) {
			return leaf.Path, true
		}
	}
	return "", false
}
