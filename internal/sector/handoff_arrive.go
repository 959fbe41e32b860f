package sector

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/timer"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/world/core"
)

// This file is the destination's side of a handoff.

// Judge implements handoff.Handler.
func (h handoffHandler) Judge(from string, parcel []byte) (verdict handoff.Verdict, decided bool) {
	m := h.machine
	contents, err := handoff.Open(&m.types, parcel)
	source := from
	if l := contents.Letter; err == nil && l != nil && l.Purpose == handoff.Return {
		// An avatar that cannot return where it was has the pose of that place, and the rules must be able to tell.
		if l.Sector != "" && l.Sector != m.config.Name {
			source = l.Sector
		}
		contents, err = handoff.Open(&m.types, l.Tree)
	}
	var early bool
	if err == nil {
		early, err = m.checkParcel(contents)
	}
	switch {
	case err != nil:
	case early:
		return verdict, false
	case m.home != nil:
		return m.judgeAtHome(from, parcel, contents)
	case contents.Letter != nil:
		return m.judgeLetter(contents.Letter)
	case contents.WayBack != nil:
		err = m.takeOpening(from, contents)
	case m.carried.stillCarries(contents.Timers) || contents.Original != nil && slices.ContainsFunc(contents.Original.Change.Keys(), m.world.KeyInTransit):
		// Most likely this is the very tree, back before the news that it had arrived elsewhere.
		return verdict, false
	case contents.Original != nil:
		verdict, err = m.takeTree(from, source, contents)
	case contents.Cancel != 0:
		m.cancelTimer(contents.Cancel)
	case len(contents.Timers) > 0:
		err = m.takeLateTimers(from, contents.Timers)
	default:
		err = m.takeMessage(from, contents.Message)
	}
	if err != nil {
		reason := rules.Summary(err)
		m.announceRefusal(from, reason)
		return handoff.Verdict{Reason: reason}, true
	}
	verdict.Accepted = true
	return verdict, true
}

// Expire implements handoff.Handler.
func (h handoffHandler) Expire(from string, verdict handoff.Verdict) {
	h.machine.expireOpening(verdict.Reason)
	h.machine.announceRefusal(from, verdict.Reason)
}

// announceRefusal emits Refused, unless no rule may run yet.
func (m *Machine) announceRefusal(from, reason string) {
	if !m.isUnseeded() {
		m.announce(game.Refused{From: from, Reason: reason})
	}
}

// unpack returns the members of a tree as its destination gets them.
func (m *Machine) unpack(tree handoff.Contents) (batch *cargo.Batch, err error) {
	if m.transfers.decodeCache == nil {
		m.transfers.decodeCache = m.engine.Catalog.NewDecodeCache()
	}
	if tree.Detached != nil || tree.Members < len(tree.Original.IDs) {
		batch, err = m.unpackParcel(cmp.Or(tree.Detached, tree.Original))
	} else {
		batch, err = m.transfers.decodeCache.Unpack(handingOff, tree.Original)
	}
	if err != nil || tree.Detached != nil {
		return batch, err
	}
	batch.SplitExternal(tree.Members)
	batch.SourceIDs = true
	return batch, nil
}

// takeTree builds a tree with fresh ids and sets its timers, all or nothing. It tells the game and the players,
// and returns the new ids for the sender. source is where the rules are told that it is from.
func (m *Machine) takeTree(from, source string, tree handoff.Contents) (verdict handoff.Verdict, err error) {
	batch, err := m.unpack(tree)
	if err != nil {
		return verdict, err
	}
	batch.EachValue(m.events.timerFields.In, func(value reflect.Value) { m.events.makeHandlesUnique(value, from) })
	ids := make([]ecs.Entity, tree.Members)
	var timers []timer.Timer
	var players []string
	var noRoom error
	admit := func() (err error) {
		m.wrapArrival(ids[0])
		players, noRoom = m.checkRoom(ids)
		if noRoom != nil {
			return noRoom
		}
		if len(tree.Timers) > 0 {
			timers, err = m.translateTimers(tree.Timers, from, renaming(membersOf(tree), ids))
		}
		if err != nil {
			return err
		}
		return m.engine.AdmitTree(ids[0], source)
	}
	e := m.engine
	effects, timersSet, random := len(e.Effects), e.Timers, e.Random
	m.changeWorld(func() {
		_, err = cargo.Of(m.world).Build(cargo.BuildOptions{Op: handingOff, Batch: batch, IDs: ids, Reason: core.Arriving, Admit: admit})
	})
	if err != nil {
		// What its hooks have asked for goes with the tree.
		e.Effects, e.Timers, e.Random = e.Effects[:effects], timersSet, random
		return verdict, cmp.Or(noRoom, err)
	}
	m.noteArrived(ids[0], from, players)
	for _, t := range timers {
		m.timers.Set(t)
	}
	m.noteTree(tree)
	m.ghostsArrived(ids, from, membersOf(tree))
	m.noteArrivals(membersOf(tree), ids)
	m.showMove(protocol.Arrived, ids[0], from, tree.Original.IDs[0])
	m.announce(game.Arrived{Root: ids[0], From: source})
	m.rebindIfChanged(ids...)
	verdict.Became, verdict.Others = uint64(ids[0]), make([]uint64, len(ids)-1)
	for n, e := range ids[1:] {
		verdict.Others[n] = uint64(e)
	}
	m.transfers.trails.noteArrival(offerID{from, m.transfers.incoming.Number}, verdict)
	return verdict, nil
}

// takeMessage runs a message as a transaction.
func (m *Machine) takeMessage(from string, message record.Value) error {
	event, err := m.readMessage(from, message)
	if err != nil {
		return err
	}
	return m.transact(from, event)
}

// readMessage returns the event of a message. The ids in it would name unrelated entities here, so they are cleared.
func (m *Machine) readMessage(from string, message record.Value) (rules.Emitted, error) {
	event, dropped, err := m.events.translate(message, from, func(ecs.Entity) ecs.Entity { return 0 })
	if err == nil && dropped > 0 {
		err = fmt.Errorf("%s has a map whose keys are entities, and ids mean nothing in another sector; use the entities' keys", event.Definition.Name)
	}
	return event, err
}
