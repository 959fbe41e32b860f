package scene

import (
	"cmp"
	"errors"
	"reflect"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/jsonc"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/value/clone"
	"github.com/orrery/orrery/internal/value/gotype"
	"github.com/orrery/orrery/internal/value/jsonform"
	"github.com/orrery/orrery/internal/value/jsontree"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// codec says how the JSON of a component or relation becomes values in a world.
//
// As a rule a plan holds decoded values, of which each spawn gets a deep copy. A type
// that such a copy would clear in part, share in part or refuse is decoded again for each
// spawn, and the plan holds a recipe in its place.
type codec struct {
	number int // among the codecs of a plan
	kind   *cargo.Kind
	// written is the type that the JSON describes: what a custom policy captures, or
	// else the type itself.
	written *mem.Type
	// perSpawn is set if the type is decoded again for each spawn.
	perSpawn bool
}

// recipe is a value to be decoded when it is spawned.
type recipe struct {
	Component *component `orrery:"shared"`
	// Entities has where each of its paths leads, in order.
	Entities []ecs.Entity
}

func newCodec(w *core.World, b binding, number int) *codec {
	k := w.FindKind(b.goType)
	c := &codec{number: number, written: k.Type().Copied(), kind: &cargo.Kind{Go: b.goType, Name: k.Name()}}
	if b.captured != nil {
		c.written, c.kind.Custom = mem.TypeOf(b.captured), worldsPolicy(b)
	}
	var err error
	c.kind.Type = c.written
	c.kind.Plan, err = clone.Compile(c.written.Go, false)
	notCopied := func(p gotype.Part) bool { return p.Via&(gotype.ViaShared|gotype.ViaSkip) != 0 }
	c.perSpawn = c.written.Size > 0 && (err != nil || gotype.Of(c.written.Go).Contains(notCopied))
	if c.perSpawn {
		c.kind.Type, c.kind.Custom = mem.TypeOf(reflect.TypeFor[recipe]()), c.recipePolicy(c.kind.Custom)
		c.kind.Plan, _ = clone.Compile(c.kind.Type.Go, false) // a recipe can be copied
	}
	return c
}

// worldsPolicy returns a policy that leaves the work to that of the world at hand, so
// that one plan serves many worlds.
func worldsPolicy(b binding) *cargo.Policy {
	p := &cargo.Policy{Mode: cargo.Custom, Rank: b.rank}
	p.Materialize = func(at cargo.Site, captured, value mem.Ptr) error {
		return cargo.Of(at.World).Policy(b.goType).Materialize(at, captured, value)
	}
	if b.releases {
		p.Release = func(at cargo.Site, value mem.Ptr) { cargo.Of(at.World).Policy(b.goType).Release(at, value) }
	}
	return p
}

// recipePolicy returns a policy that decodes a recipe, and hands the result to the
// type's custom policy if it has one.
func (c *codec) recipePolicy(custom *cargo.Policy) *cargo.Policy {
	// Its rank puts it first, since a custom policy may count on the plain components.
	p := *cmp.Or(custom, &cargo.Policy{Mode: cargo.Custom, Rank: -1, Release: func(cargo.Site, mem.Ptr) {}})
	p.Materialize = func(at cargo.Site, captured, value mem.Ptr) error {
		r, decoded := mem.As[recipe](captured), value
		if custom != nil {
			decoded = c.written.New()
		}
		err := c.fill(*r.Component, decoded, func(layer, *jsontree.Value) (e ecs.Entity, _ error) {
			e, r.Entities = r.Entities[0], r.Entities[1:]
			return e, nil
		})
		if err != nil || custom == nil {
			return err
		}
		return custom.Materialize(at, decoded, value)
	}
	return &p
}

// fill makes a zero value into what the files say.
func (c *codec) fill(from component, into mem.Ptr, resolve func(layer, *jsontree.Value) (ecs.Entity, error)) error {
	v := c.written.Value(into)
	if from.base != nil && reflect.TypeOf(from.base) == c.written.Go {
		c.written.Store(into, from.base)
	} else if err := jsonform.SetDefaults(v); err != nil {
		return from.at.errorf("%s: %w", from.name, err)
	}
	for _, l := range from.layers {
		if err := jsonform.Decode(l.value, v, func(path *jsontree.Value) (ecs.Entity, error) { return resolve(l, path) }); err != nil {
			at := l.scope.at(l.value.Offset)
			if located, ok := errors.AsType[*jsontree.Error](err); ok {
				at.offset = located.Offset
			}
			return at.errorf("%s: %w", from.name, err)
		}
	}
	return nil
}

// decode stores a node's value in a plan.
func (p *planner) decode(c *codec, n *node, from component, into mem.Ptr) error {
	value := into
	if c.perSpawn {
		value = c.written.New()
	}
	var entities []ecs.Entity
	// A path to a removed node is an error only if no later layer replaces it.
	var removed []layer
	const firstRemoved = ecs.Entity(1) << 62 // stands for removed[0], and is above every real id
	err := c.fill(from, value, func(l layer, path *jsontree.Value) (e ecs.Entity, _ error) {
		t, err := p.scene.resolve(n, l.scope, path)
		if err != nil {
			return 0, err
		}
		if t.node != nil && t.node.removed {
			entities = append(entities, 0)
			removed = append(removed, layer{path, l.scope})
			return firstRemoved + ecs.Entity(len(removed)-1), nil
		}
		e = cargo.Ordinal(p.memberOf(t, l.scope.at(path.Offset)))
		entities = append(entities, e)
		return e, nil
	})
	if err == nil && removed != nil {
		// Encoding the result finds any such path that is still there, and the field that it is in.
		at := from.at
		encoder := jsonform.Encoder{Parse: jsonc.Parse, Path: func(e ecs.Entity) (string, error) {
			if e < firstRemoved {
				return e.String(), nil
			}
			path := removed[e-firstRemoved]
			at = path.scope.at(path.value.Offset)
			return "", pathError(path.value, errRemoved)
		}}
		if _, err := encoder.Encode(c.written.Value(value)); err != nil {
			return at.errorf("%s: %w", from.name, err)
		}
	}
	if c.perSpawn {
		*mem.As[recipe](into) = recipe{new(from), entities}
	}
	return err
}
