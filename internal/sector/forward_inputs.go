package sector

import (
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/sector/inputs"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file has inputs follow their entity to another sector. That only saves time: a client sends again all that is
// unconsumed once it knows where the entity is.

const (
	// A key under leftPrefix and a player has the progress of their entity that has lately left, where for, and who saw that unless
	// anyone could. So the player learns of it even if this sector crashes before it has told them.
	leftPrefix = "left/"

	// maxHops is how many sectors in a row may pass an input on.
	maxHops = 8
	// Inputs that come before their entity are held for holdFor, and only while fewer than maxVacant pilots have no entity.
	holdFor   = 2 * time.Second
	maxVacant = 4096
)

// forwardAfter is called when the members of a tree have just left for a sector. seenBy has who could see each controlled one.
func (m *Machine) forwardAfter(members []ecs.Entity, to string, seenBy map[ecs.Entity]*replicator.Access) {
	ps := &m.pilots
	var left []*pilot
	for _, p := range ps.active {
		if m.world.InTransit(p.entity) && slices.Contains(members, p.entity) {
			p.away = p.entity
			left = append(left, p)
		}
	}
	if left == nil {
		return
	}
	m.rebind(nil)
	for _, p := range left {
		if p.entity != 0 {
			continue // the player has another entity here
		}
		p.to, p.seenBy, m.transfers.urgent = to, seenBy[p.away], true
		entry := wire.AppendUvarint(wire.AppendUvarint(nil, p.progress.Stream), p.progress.Number)
		entry = wire.AppendString(entry, to)
		if p.seenBy != nil {
			entry = p.seenBy.Append(entry)
		}
		m.ledger.Put(leftPrefix+p.player, entry)
		for _, in := range p.buffer.Waiting() {
			m.forward(p, in, 0)
		}
	}
}

func (m *Machine) stopForwarding(p *pilot) {
	if p.to != "" {
		m.ledger.Put(leftPrefix+p.player, nil)
	}
	p.to, p.away, p.seenBy = "", 0, nil
}

// resumeForwarding takes up what the ledger says of the entities that had left when the sector last stopped.
func (m *Machine) resumeForwarding() {
	ps := &m.pilots
	for _, entry := range m.ledger.Under(leftPrefix) {
		r := wire.NewReader(entry.Value)
		progress, to := inputs.Position{Stream: r.Uvarint(), Number: r.Uvarint()}, r.Text()
		var seenBy *replicator.Access
		if r.Len() > 0 {
			seenBy = replicator.ReadAccess(r)
		}
		if ps.controllers == nil || r.End() != nil {
			m.ledger.Put(leftPrefix+entry.Key, nil)
			continue
		}
		p := ps.newPilot(entry.Key)
		p.buffer.Attach(progress)
		p.buffer.Detach()
		p.progress, p.to, p.seenBy, p.expires = progress, to, seenBy, m.engine.Now.Add(rememberFor)
		ps.vacant = append(ps.vacant, p)
	}
}

// forward sends an input after its entity. The other sector has another clock, so the view time goes as an age.
// Its host may run another release, so the type goes by its name and layout.
func (m *Machine) forward(p *pilot, in inputs.Input, hops byte) {
	if hops >= maxHops {
		return
	}
	var age uint64
	if now := protocol.ViewTime(m.world.Clock().Time); in.ViewTime != 0 {
		age = 1 + now - min(in.ViewTime, now)
	}
	data := wire.AppendString(m.pilots.scratch[:0], p.player)
	data = wire.AppendString(data, m.engine.Game.DefinitionAt(in.Type).Type.Encoded())
	data = wire.AppendUvarint(wire.AppendUvarint(append(data, hops+1), in.Stream), in.Number)
	data = wire.AppendString(wire.AppendUvarint(data, age), in.Value)
	m.pilots.scratch = data
	m.sendMotion(p.to, ForwardedInputs, data)
}

// takeForwarded takes what forward has written, any number of times over.
func (m *Machine) takeForwarded(from string, data []byte) {
	if m.pilots.controllers == nil {
		return
	}
	m.rebindIfChanged()
	now := protocol.ViewTime(m.world.Clock().Time)
	for r := wire.NewReader(data); r.Len() > 0; {
		player, d, hops := r.Text(), m.engine.Game.InputEncodedAs(r.Bytes()), r.Byte()
		in := inputs.Input{Position: inputs.Position{Stream: r.UpTo(protocol.MaxNumber), Number: r.UpTo(protocol.MaxNumber)}}
		if age := r.UpTo(protocol.MaxNumber); age != 0 {
			in.ViewTime = now - min(age, now) + 1
		}
		in.Value = r.Bytes()
		if r.Err() != nil {
			m.warn("forwarded inputs are not understood", fmt.Errorf("from sector %q: %w", from, r.Err()))
			return
		}
		if d == nil || len(in.Value) > protocol.MaxInputSize || in.Stream == 0 || in.Number == 0 {
			m.pilots.counts.Dropped++
			continue
		}
		in.Type = d.Position
		m.takeInput(m.pilotForForwarded(player, in.Stream), in, from, hops)
	}
}

// pilotForForwarded returns the pilot that is to have a forwarded input of some stream, or nil.
func (m *Machine) pilotForForwarded(player string, stream uint64) *pilot {
	ps, now := &m.pilots, m.engine.Now
	p := ps.byPlayer[player]
	switch {
	case p == nil && len(ps.vacant) >= maxVacant:
		return nil
	case p == nil:
		p = ps.newPilot(player)
		ps.vacant = append(ps.vacant, p)
	case p.entity != 0 && p.buffer.Consumed().Stream != stream && now.Sub(p.arrived) > rememberFor:
		return nil // it is meant for another entity than the one that the player has here
	}
	if until := now.Add(holdFor); p.to == "" && p.expires.Before(until) {
		p.expires = until
	}
	return p
}
