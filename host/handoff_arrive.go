package host

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/cargo"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/handoff"
	"github.com/orrery/orrery/internal/protocol"
	"github.com/orrery/orrery/internal/rules"
)

// customs is an instance as the handoff protocol sees it.
type customs struct{ instance *instance }

// deliver takes a message to its sector. One that cannot take it will be asked again.
func (h *Host) deliver(m handoff.Message) {
	if !h.deliverHere(m) && h.cluster != nil {
		h.cluster.mail(m)
	}
}

func (h *Host) deliverHere(m handoff.Message) (here bool) {
	s, err := h.sector(m.To)
	if err == nil {
		_ = s.post(job{run: func(in *instance) { in.receive(m) }})
	}
	return err == nil
}

func (in *instance) receive(m handoff.Message) {
	type mail struct {
		from            string
		number          uint64
		refuse, verdict bool
	}
	if in.crash == nil && !in.attempt(mail{m.From, m.Number, m.Refuse, m.Verdict != nil}, func() { in.handoffs.Receive(m) }) {
		in.warn("a handoff is held up", fmt.Errorf("number %d with sector %q: %w", m.Number, m.From, errStruckOut))
	}
}

// Send implements handoff.Handler.
func (c customs) Send(m handoff.Message) {
	in := c.instance
	if in.config.Manual {
		in.mail = append(in.mail, m)
		return
	}
	in.whenDurable(func(err error) {
		if err == nil {
			in.sector.host.route(m)
		}
	})
}

// Judge implements handoff.Handler.
func (c customs) Judge(from string, parcel []byte) (verdict handoff.Verdict, decided bool) {
	in := c.instance
	contents, err := in.opener.Open(&in.types, parcel)
	var root ecs.Entity
	switch {
	case err != nil:
	case contents.Home == nil:
		var event rules.Emitted
		if event, err = in.revive(contents.Message); err == nil {
			err = in.transact(from, event)
		}
	case slices.ContainsFunc(contents.Home.Change.Keys(), in.world.KeyAway):
		// Most likely this is the very tree, back before the news that it had arrived elsewhere.
		return verdict, false
	default:
		if root, err = in.takeIn(from, contents); err == nil {
			in.showMove(protocol.Arrived, root, from, contents.Home.IDs[0])
			in.announce(game.Arrived{Root: root, From: from})
		}
	}
	if err != nil {
		reason := rules.Summary(err)
		in.announce(game.Refused{From: from, Reason: reason})
		return handoff.Verdict{Reason: reason}, true
	}
	in.warnOfLosses()
	return handoff.Verdict{Accepted: true, Became: uint64(root)}, true
}

// Expire implements handoff.Handler.
func (c customs) Expire(from string, verdict handoff.Verdict) {
	c.instance.announce(game.Refused{From: from, Reason: verdict.Reason})
}

// unpack returns the members of a tree as its destination gets them.
func (in *instance) unpack(tree handoff.Contents) (load *cargo.Load, err error) {
	if in.unpacker == nil {
		in.unpacker = in.engine.Catalog.NewUnpacker(&in.guard)
	}
	if tree.Abroad != nil || tree.Members < len(tree.Home.IDs) {
		load, err = in.unpackParcel(cmp.Or(tree.Abroad, tree.Home))
	} else {
		load, err = in.unpacker.Unpack(handingOff, tree.Home)
	}
	if err != nil || tree.Abroad != nil {
		return load, err
	}
	if load.CutBorder(tree.Members); load.Members == nil {
		load.Members = make(map[ecs.Entity]int, len(load.IDs))
	}
	clear(load.Members)
	for n, e := range load.IDs {
		load.Members[e] = n
	}
	return load, nil
}

// takeIn builds a tree with fresh ids, all or nothing.
func (in *instance) takeIn(from string, tree handoff.Contents) (root ecs.Entity, err error) {
	load, err := in.unpack(tree)
	if err != nil {
		return 0, err
	}
	in.beginOutsideChange()
	e := in.engine
	defer func(requests int, timers uint64, random rand.ChaCha8) {
		if err != nil { // what its hooks have asked for goes with the tree
			e.Requests, e.Timers, e.Random = e.Requests[:requests], timers, random
		}
	}(len(e.Requests), e.Timers, e.Random)
	in.world.Enter()
	defer in.world.Leave()
	ids := make([]ecs.Entity, tree.Members)
	admit := func() error { return in.engine.Admit(ids[0], from) }
	_, err = cargo.Of(in.world).Build(cargo.Order{Op: handingOff, Load: load, IDs: ids, Reason: core.Arriving, Admit: admit})
	return ids[0], err
}
