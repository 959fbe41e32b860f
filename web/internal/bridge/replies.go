package bridge

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/replication/predict"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
)

// valueList gathers values for the client.
type valueList struct {
	count int
	items []byte
}

// add adds a value that has a mirror's ids. It leaves out one whose type players are not told of.
func (b *Bridge) add(list *valueList, m *mirror.Mirror, t typeName, value []byte) {
	position, listed := b.positions[t]
	if !listed {
		return
	}
	value, err := m.ToServer(b.manifest[position].Schema, value)
	if err != nil {
		return // it names an entity that only this mirror has
	}
	list.count++
	list.items = wire.AppendString(wire.AppendCount(list.items, position), value)
}

func (list *valueList) append(dst []byte) []byte {
	return append(wire.AppendCount(dst, list.count), list.items...)
}

func (b *Bridge) appendProgress(dst []byte) []byte {
	var effects valueList
	for _, effect := range b.predictor.TakeEffects() {
		b.add(&effects, effect.Mirror, typeName{protocol.KindEvent, effect.Type.Name}, effect.Data)
	}
	count, last := b.predictor.Corrections()
	dst = wire.AppendCount(effects.append(dst), count)
	return wire.AppendString(wire.AppendString(dst, last.Type), last.Field)
}

// bodies returns the controlled entity and its spawns, or nothing while that is not predicted.
func (b *Bridge) bodies() []*predict.Body {
	hero := b.predictor.Hero()
	if hero == nil {
		return nil
	}
	return append([]*predict.Body{hero}, b.predictor.Spawns()...)
}

func (b *Bridge) appendBodies(dst []byte) []byte {
	bodies := b.bodies()
	dst = wire.AppendCount(dst, len(bodies))
	for _, body := range bodies {
		dst = wire.AppendString(wire.AppendUvarint(dst, body.Serial), body.Mirror.Sector())
		dst = wire.AppendBool(wire.AppendUvarint(dst, uint64(body.Mirror.ServerID(body.Entity))), body.Gone)
		dst = b.appendValues(dst, body)
	}
	return dst
}

func (b *Bridge) appendPose(dst []byte, serial uint64, now time.Duration) []byte {
	bodies := b.bodies()
	at := slices.IndexFunc(bodies, func(body *predict.Body) bool { return body.Serial == serial })
	if at < 0 {
		return wire.AppendBool(dst, false)
	}
	pose, ok := bodies[at].Pose(now)
	dst = wire.AppendBool(dst, ok)
	if !ok {
		return dst
	}
	p, q, s := pose.Position, pose.Rotation, pose.Scale
	for _, x := range [...]float64{p.X, p.Y, p.Z, q.X, q.Y, q.Z, q.W, s.X, s.Y, s.Z} {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
	}
	return dst
}

// appendValues appends the components of a body that the client's own mirror may not have right, and those of them that it lacks.
func (b *Bridge) appendValues(dst []byte, body *predict.Body) []byte {
	var values valueList
	var lacks []int
	for _, t := range b.game.Replicated {
		if t.Kind != protocol.KindComponent || body.Entity != 0 && !b.predicts(t) {
			continue
		}
		name := typeName{t.Kind, t.Name}
		if value, ok := body.Encoded(t); ok {
			b.add(&values, body.Mirror, name, value)
		} else if body.Entity != 0 {
			lacks = append(lacks, b.positions[name])
		}
	}
	return appendPositions(values.append(dst), lacks)
}

// predicts reports whether any step may write a type.
func (b *Bridge) predicts(t *rules.ReplicatedType) bool {
	return slices.Contains(b.game.Predicted, t) ||
		slices.ContainsFunc(b.game.Simulations, func(step *rules.Step) bool { return slices.Contains(step.Predicts, t.Go) })
}

func appendPositions(dst []byte, positions []int) []byte {
	dst = wire.AppendCount(dst, len(positions))
	for _, position := range positions {
		dst = wire.AppendCount(dst, position)
	}
	return dst
}
