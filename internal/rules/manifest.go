package rules

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/search"
	"github.com/orrery/orrery/internal/world/spell"
	"github.com/orrery/orrery/transform"
)

// Quantization rounds the replicated floats under a path to multiples of a step.
type Quantization struct {
	Path string
	Step float64
}

// ReplicatedType is a component, relation or resource that is sent to players, or their keys.
type ReplicatedType struct {
	*protocol.Type
	Position int          // in the manifest
	Go       reflect.Type // nil for keys
	Encoder  *codec.Encoder
	Viewers  *Viewers // nil for whoever sees the entity
}

var messageKinds = map[Kind]protocol.Kind{
	Event: protocol.KindEvent, Command: protocol.KindCommand, Request: protocol.KindRequest, Input: protocol.KindInput,
}

// buildManifest makes the manifest, from a world that has been set up.
func (l *linker) buildManifest(e *Engine) {
	builtin := l.Plugins[0]
	l.replicate(e, &Definition{Go: reflect.TypeFor[ecs.ChildOf](), Plugin: builtin})
	for _, d := range l.Definitions {
		switch kind, isMessage := messageKinds[d.Kind]; {
		case d.Kind == Event && d.Type != nil && d.isServerOnly():
			d.ServerOnly = true
		case isMessage && d.Type != nil:
			t, _ := protocol.NewType(kind, d.Name, d.Type.Schema) // only state can have too many fields
			d.Position = l.addToManifest(t)
			l.byPosition[d.Position] = d
		case d.Replicated && e.registers(d.Go): // or else that has been reported
			l.replicate(e, d)
		}
	}
	// A pose means nothing without what it is relative to.
	if l.FindReplicated(reflect.TypeFor[transform.Local]()) != nil {
		for _, t := range []reflect.Type{reflect.TypeFor[transform.AttachedTo](), reflect.TypeFor[transform.Offset](), reflect.TypeFor[transform.Socket](), reflect.TypeFor[transform.Sockets]()} {
			l.replicate(e, &Definition{Go: t, Plugin: builtin})
			if r := l.FindReplicated(t); r != nil && r.Viewers != nil {
				l.problem(l.configured[t].Plugin, "%v goes with transform.Local, and cannot have viewers of its own", t)
			}
		}
	}
	l.replicateExtents(e)
	if slices.ContainsFunc(l.Plugins, func(p *Plugin) bool { return p.ReplicatesKeys }) {
		t, _ := protocol.NewType(protocol.KindKey, "", change.KeyType().Schema) // it has one field
		l.Replicated = append(l.Replicated, &ReplicatedType{Type: t, Position: l.addToManifest(t)})
	}
	// Every game has the envelope, so that the manifest does not show whether any event is for the server only.
	envelope := l.addToManifest(protocol.EnvelopeType())
	for _, d := range l.Definitions {
		if d.ServerOnly {
			d.Position = envelope
		}
	}
	for _, p := range l.Plugins {
		for _, r := range p.Restrictions {
			if c := e.World.FindComponent(r.Go); c == nil || c.IsAlias() {
				l.problem(p, "it restricts the entities that have %s, which is no component", spell.Type(r.Go))
			}
			r.Viewers.Plugin = p
			l.Restrictions = append(l.Restrictions, r)
		}
	}
}

// replicateExtents sends entities' sizes to those who get their poses, so that a client's searches agree with the server's.
func (l *linker) replicateExtents(e *Engine) {
	local := l.configured[reflect.TypeFor[transform.Local]()]
	if local == nil || l.FindReplicated(local.Go) == nil || search.Find(e.World) == nil {
		return
	}
	for _, t := range extents {
		l.replicate(e, &Definition{Go: t, Plugin: local.Plugin, Viewers: local.Viewers})
	}
}

func (l *linker) addToManifest(t *protocol.Type) (position int) {
	l.Manifest = append(l.Manifest, t)
	return len(l.Manifest) - 1
}

// FindReplicated returns how a type is sent, or nil.
func (g *Game) FindReplicated(t reflect.Type) *ReplicatedType {
	if at := slices.IndexFunc(g.Replicated, func(r *ReplicatedType) bool { return r.Go == t }); at >= 0 {
		return g.Replicated[at]
	}
	return nil
}

// DefinitionAt returns the event, command, request or input at a position of the manifest, or nil.
func (g *Game) DefinitionAt(position int) *Definition { return g.byPosition[position] }

func (l *linker) replicate(e *Engine, d *Definition) {
	if l.FindReplicated(d.Go) != nil {
		return
	}
	r, err := newReplicatedType(e, d)
	if err != nil {
		l.problem(d.Plugin, "replicating %s: %w", d.label(), err)
		return
	}
	r.Position = l.addToManifest(r.Type)
	l.Replicated = append(l.Replicated, r)
}

func newReplicatedType(e *Engine, d *Definition) (r *ReplicatedType, err error) {
	h, err := e.handleOf(d.Go)
	if err != nil {
		return nil, err
	}
	kind := protocol.KindResource
	switch {
	case cargo.Of(e.World).Policy(d.Go).Mode == cargo.Custom || h.component != nil && h.component.Base() != nil:
		return nil, fmt.Errorf("%w: it is a handle, or is derived", core.ErrValue)
	case h.component != nil:
		kind = protocol.KindComponent
	case h.relation != nil:
		kind = protocol.KindRelation
	}
	r = &ReplicatedType{Go: d.Go}
	if d.Viewers != nil {
		r.Viewers = new(*d.Viewers)
		r.Viewers.Plugin = d.Plugin
		if kind != protocol.KindComponent {
			return nil, fmt.Errorf("%w: only a component can have viewers", core.ErrValue)
		}
	}
	r.Encoder, err = codec.NewEncoder(d.Go)
	if err != nil {
		return nil, err
	}
	r.Type, err = protocol.NewType(kind, h.kind.Name(), r.Encoder.Schema)
	if err != nil {
		return nil, err
	}
	for _, q := range d.Quantizations {
		if positive := q.Step > 0 && !math.IsInf(q.Step, 0); !positive || !r.Quantize(q.Path, q.Step) {
			return nil, fmt.Errorf("%w: %q names no float, or the step %v is not positive", core.ErrValue, q.Path, q.Step)
		}
	}
	return r, nil
}
