package sector

import (
	"encoding/binary"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
)

// This file is how the source finishes with a parcel once the verdict has come: it frees the ids of a tree
// that has arrived, and rebuilds one that is refused.

// Conclude implements handoff.Handler.
func (h handoffHandler) Conclude(to string, parcel []byte, verdict handoff.Verdict) {
	m := h.machine
	m.transfers.incoming.Number = m.handoffs.Settling() // one signal may conclude many
	offer := offerID{to, m.transfers.incoming.Number}
	d := m.transfers.departures[offer]
	delete(m.transfers.departures, offer)
	if d.ids != nil && verdict.Accepted {
		m.complete(d, to, verdict)
		return
	}
	contents, err := handoff.Open(&m.types, parcel)
	switch {
	case err != nil:
		m.fail(err)
	case contents.Letter != nil:
		m.concludeLetter(to, contents.Letter, verdict)
	case contents.Original == nil && verdict.Accepted:
	case contents.WayBack != nil: // the instance has said why, and the trees that were sent there return
	case contents.Original == nil && contents.Message.Type == nil:
		m.concludeTimers(to, parcel, contents, verdict.Reason)
	case contents.Original == nil:
		m.announce(game.Bounced{To: to, Reason: verdict.Reason, Message: contents.Message.Append(nil)})
	case verdict.Accepted:
		m.complete(m.departureOf(contents), to, verdict)
	default:
		m.returnTree(contents, to, verdict.Reason)
	}
}

func (m *Machine) complete(d departure, to string, verdict handoff.Verdict) {
	// The trail comes first, as it holds back the floor that any further offer carries.
	m.transfers.trails.leaveTrail(d.ids[:d.members], offerID{to, m.transfers.incoming.Number}, verdict, m.engine.Now)
	m.releaseTimers(d, to, verdict)
	m.noteMoved(d, to, verdict)
	m.endJoin(d.ids[0], to, "")
	m.noteGone(d.ids[:d.members])
	m.backlog.TakeOwed(d.ids[0])
	m.changeWorld(func() { m.release(d) })
	m.noteParked(d, to)
	m.showMove(protocol.Completed, d.ids[0], to, ecs.Entity(verdict.Became))
	m.announce(game.Completed{Root: d.ids[0], To: to, Cut: d.cut})
}

// release frees a tree's ids and keys, and destroys the outsiders that were bound to it.
func (m *Machine) release(d departure) {
	w, ids := m.world, d.ids
	w.SetInTransit(ids[:d.members], d.keys, false)
	for _, e := range ids[:d.members] {
		m.fail(w.ReleaseID(e))
		m.dropPendingEdges(e)
	}
	for _, column := range d.columns {
		if column.Type.Role != change.Relation {
			continue
		}
		kind := m.engine.Catalog.Find(column.Type)
		if kind == nil {
			continue
		}
		r := w.FindRelation(kind.Type().Go)
		for _, i := range column.Indexes {
			m.destroyIfBound(r, ids[i-1])
		}
	}
	m.transfers.stash.Drop(ids[:d.members], m.destroyIfBound)
}

// destroyIfBound destroys the source of an edge whose target has gone, if the relation says so. One that has
// found another target meanwhile has replaced its edge.
func (m *Machine) destroyIfBound(r *core.Relation, source ecs.Entity) {
	if r.Rules()&core.DestroySources != 0 && m.world.Alive(source) && (r.Rules()&core.Exclusive == 0 || r.Target(source.Index()) == 0) {
		m.world.DestroyNow(source)
	}
}

// returnTree ends a handoff that has been refused. Should a hook or a materializer fail, the sector is
// reloaded, and the verdict comes again.
func (m *Machine) returnTree(tree handoff.Contents, to, reason string) {
	members := membersOf(tree)
	m.changeWorld(func() { m.fail(m.rebuildTree(tree)) })
	if m.failure == nil && m.transfers.stash.Has() {
		// This is a change of its own, so that it follows what the tree's hooks have queued. They may make the same values afresh.
		m.changeWorld(func() {
			defer m.world.SetReason(m.world.SetReason(core.Arriving))
			m.fail(m.transfers.stash.PutBack(handingOff, members))
		})
	}
	if m.failure != nil {
		return
	}
	m.fail(m.backlog.RestoreOwed(members[0]))
	m.carried.resumeTimers(members)
	m.noteTree(tree)
	m.stirMembers(members)
	lost := slices.DeleteFunc(tree.CutEdges(), func(c record.Cut) bool { return !m.isLost(c, tree) })
	m.fence(members[0])
	m.ghostsArrived(members, m.config.Name, members)
	again := m.endJoin(members[0], to, reason)
	if again != nil {
		reason = game.NoRoom
	}
	m.showMove(protocol.Returned, members[0], to, 0)
	m.announce(game.Returned{Root: members[0], To: to, Reason: reason, Cut: game.Cuts(record.FormatCuts(lost))})
	m.rebindIfChanged(members...)
	if again != nil {
		m.engine.Effects = append(m.engine.Effects, *again)
	}
}

// isLost reports whether an edge of a returned tree is neither back nor waiting for another tree.
func (m *Machine) isLost(edge record.Cut, tree handoff.Contents) bool {
	w := m.world
	if w.InTransit(edge.From) || w.InTransit(edge.To) {
		return false
	}
	for _, column := range tree.Original.Change.Columns {
		if column.Type.Role != change.Relation || column.Type.Name != edge.Type {
			continue
		}
		if kind := m.engine.Catalog.Find(column.Type); kind != nil {
			return w.FindRelation(kind.Type().Go).Get(edge.From, edge.To).IsNil()
		}
	}
	return true
}

func (m *Machine) rebuildTree(tree handoff.Contents) error {
	w, copier := m.world, cargo.Of(m.world)
	batch, err := m.unpackParcel(tree.Original)
	var detached *cargo.Batch
	if err == nil && tree.Detached != nil {
		detached, err = m.unpackParcel(tree.Detached)
	}
	if err != nil {
		return err
	}
	external := batch.SplitExternal(tree.Members)
	batch.Verbatim = true
	setInTransit(m.world, tree, false)
	options := cargo.BuildOptions{Op: handingOff, Batch: batch, IDs: slices.Clone(batch.IDs), Chosen: true, Reason: core.Arriving}
	if _, err := copier.Build(options); err != nil {
		return err
	}
	defer w.SetReason(w.SetReason(core.Arriving))
	if err := m.reconnect(external, detached); err != nil {
		return err
	}
	return m.reconnectPending(batch.IDs)
}

// An edge between two trees in transit is in the parcel of the one that left first. If that
// one returns first too, the edge is pending: it waits in the ledger, under edgesPrefix and
// the big-endian id of the end that is still away.
const edgesPrefix = "edges/"

func edgesKey(away ecs.Entity) string {
	var key [len(edgesPrefix) + 8]byte
	binary.BigEndian.PutUint64(key[copy(key[:], edgesPrefix):], uint64(away))
	return string(key[:])
}

// reconnect restores the edges between a tree and outsiders, and keeps those that must wait.
func (m *Machine) reconnect(external cargo.ExternalEdges, detached *cargo.Batch) error {
	copier := cargo.Of(m.world)
	pending, err := copier.PendingEdges(external)
	if err != nil {
		return err
	}
	for _, batch := range pending {
		parcel, err := m.engine.Catalog.Pack(handingOff, batch)
		if err != nil {
			return err
		}
		key := edgesKey(batch.IDs[0])
		m.transfers.hasPendingEdges = true
		m.ledger.Put(key, parcel.Append(slices.Clone(m.ledger.Get(key))))
	}
	return copier.Reconnect(handingOff, external, detached)
}

// reconnectPending restores the edges that have waited for the members of a returned tree.
func (m *Machine) reconnectPending(members []ecs.Entity) error {
	for _, e := range members {
		externals, err := m.pendingEdges(e)
		m.dropPendingEdges(e)
		for n := 0; err == nil && n < len(externals); n++ {
			err = m.reconnect(externals[n], nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Machine) pendingEdges(away ecs.Entity) (externals []cargo.ExternalEdges, err error) {
	for r := wire.NewReader(m.ledger.Get(edgesKey(away))); r.Len() > 0; {
		parcel := persist.ReadParcel(&m.types, r)
		if r.Err() != nil {
			return nil, r.Err()
		}
		batch, err := m.unpackParcel(parcel)
		if err != nil {
			return nil, err
		}
		externals = append(externals, batch.SplitExternal(0))
	}
	return externals, nil
}

func (m *Machine) dropPendingEdges(e ecs.Entity) {
	if m.transfers.hasPendingEdges && m.ledger.Get(edgesKey(e)) != nil {
		m.ledger.Put(edgesKey(e), nil)
	}
}
