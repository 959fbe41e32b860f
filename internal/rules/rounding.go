package rules

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules/overlay"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/search"
	solver "github.com/orrery/orrery/internal/world/spatial"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// rounder gives a sector's quantised values as clients have them, so that a step decides alike on both sides. It
// is also the [core.Draft] of a world so rounded.
type rounder struct {
	worldDraft
	types []roundedType

	reader      wire.Reader
	value, unit []byte
}

type roundedType struct {
	*ReplicatedType
	kind    *core.Kind
	decoder *codec.Decoder
	result  mem.Ptr
}

// newRounder returns nil, which rounds nothing, for a game that quantises nothing.
func newRounder(e *Engine) *rounder {
	r := &rounder{worldDraft: worldDraft{&overlay.Overlay{World: e.World}}}
	for _, t := range e.Game.Replicated {
		if !slices.ContainsFunc(t.Leaves, func(l protocol.Leaf) bool { return l.Step != 0 }) {
			continue
		}
		h, _ := e.handleOf(t.Go)                       // New has checked it
		decoder, _ := codec.NewDecoder(t.Schema, t.Go) // the schema is the type's own
		r.types = append(r.types, roundedType{t, h.kind, decoder, h.kind.Type().New()})
	}
	if r.types == nil {
		return nil
	}
	return r
}

// round returns the address of a value, which may be nil, as a client has it. That is good until the next call for its kind.
func (r *rounder) round(kind *core.Kind, value mem.Ptr) mem.Ptr {
	if r == nil || value.IsNil() {
		return value
	}
	for n := range r.types {
		if t := &r.types[n]; t.kind == kind {
			return r.roundAs(t, value)
		}
	}
	return value
}

func (r *rounder) roundAs(t *roundedType, value mem.Ptr) mem.Ptr {
	var err error
	r.value, err = t.Encoder.Append(r.value[:0], value)
	if err != nil {
		return value // which no client has
	}
	t.Round(r.value)
	r.reader = *wire.NewReader(t.Normalized(&r.unit, r.value))
	t.kind.Type().Clear(t.result)
	t.decoder.Read(&r.reader, t.result)
	if c := t.kind.Component(); c != nil {
		c.Complete(t.result)
	}
	return t.result
}

// Value implements [core.Draft].
func (r *rounder) Value(c *core.Component, e Entity) mem.Ptr { return r.round(&c.Kind, c.Get(e)) }

// extents has the components that give an entity its size in the spatial index.
var extents = []reflect.Type{reflect.TypeFor[transform.Bounds](), reflect.TypeFor[spatial.Sphere]()}

// newIndex returns a spatial index of the rounded world, or nil if there is none or it would be the world's own.
func (r *rounder) newIndex() *search.Index {
	if r == nil {
		return nil
	}
	index := search.Find(r.World)
	shapes := func(t roundedType) bool { return slices.Contains(reparented, t.Go) || slices.Contains(extents, t.Go) }
	if index == nil || !slices.ContainsFunc(r.types, shapes) {
		return nil
	}
	poses, bounds, sphere := solver.Of(r.World), r.World.FindComponent(extents[0]), r.World.FindComponent(extents[1])
	return index.Variant(func(e Entity, body search.Body) search.Body {
		body.Pose = poses.Pose(r, e)
		if box := mem.As[geom.Box](r.Value(bounds, e)); box != nil {
			body.Bounds = *box
		}
		if radius := mem.As[float64](r.Value(sphere, e)); radius != nil {
			body.Radius = *radius
		}
		return body
	})
}
