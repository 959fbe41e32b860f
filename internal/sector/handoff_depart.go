package sector

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/world/core"
)

// This file is how a tree leaves its source.

const handingOff = "Handoff"

func (m *Machine) checkDestination(to string) error {
	if to == m.config.Name {
		return errors.New("the destination is this sector")
	}
	if err := m.config.Peers.CheckExists(to); err != nil {
		return err
	}
	return m.handoffs.CheckRoom(to)
}

func (m *Machine) depart(root ecs.Entity, to string) {
	err := m.checkDestination(to)
	if err == nil && m.world.InTransit(root) {
		err = errors.New("it has left already")
	}
	if err == nil && rules.IsHome(to) {
		m.setDownRiders(root)
	}
	if err == nil {
		// An event about the tree gets its last try while the tree is still here.
		if earlier := m.retries[topic{root: root}]; earlier != nil {
			before := len(m.engine.Effects)
			m.lastTry(earlier)
			m.serveTimers(before)
		}
		err = m.finishTree(root)
	}
	observers := replicator.Observers{Anyone: m.visibility().ShowsAnyone(root)}
	if m.watchers.planner != nil {
		observers.Players = m.watchers.planner.Watching(root)
	}
	var tree handoff.Contents
	var parting parting
	if err == nil {
		m.rebindIfChanged()
		m.finishVerdictsOn(root, to)
		parting = m.partWith(root, to)
		observers.Former = parting.former
		m.publishGhosts() // so that the tree's ghosts stay where it was last
		m.changeWorld(func() { tree, err = m.packAndRemove(root, to) })
	}
	if err != nil {
		m.warn("a handoff could not start", err)
		m.announce(game.Stayed{Root: root, To: to, Reason: rules.Summary(err)})
		return
	}
	d := m.departureOf(tree)
	kept := d
	if d.columns != nil {
		kept = departure{} // the columns are the packer's, so the verdict must read them from the parcel
	}
	kept.observers = observers.Encode()
	if m.ghosts != nil {
		kept.lineage = m.ghosts.Lineage(membersOf(tree))
	}
	m.transfers.departures[offerID{to, m.handoffs.NextNumber(to)}] = kept
	m.handoffs.Depart(to, tree.Encode(), m.engine.Now)
	m.addTravellers(parting.travellers)
	m.forwardAfter(membersOf(tree), to, parting.pilots)
	m.showMove(protocol.Departed, root, to, 0)
	m.announce(game.Departed{Root: root, To: to, Cut: d.cut})
}

// departure is what it takes to complete the handoff of a tree.
type departure struct {
	ids     []ecs.Entity // the members, and then the outsiders that they had edges with
	members int
	keys    []string
	columns []change.Column // nil unless there are outsiders
	timers  []uint64        // the ids of those in its parcel
	cut     game.Cuts
	// observers goes with its offers, and says who saw it leave.
	observers []byte
	// lineage does too, and says which ghosts it replaces.
	lineage []byte
}

func (m *Machine) departureOf(tree handoff.Contents) departure {
	d := departure{ids: tree.Original.IDs, members: tree.Members, keys: tree.Original.Change.Keys()}
	if len(d.ids) > d.members {
		d.columns = tree.Original.Change.Columns
	}
	for _, t := range tree.Timers {
		d.timers = append(d.timers, t.ID)
	}
	d.cut = game.Cuts(record.FormatCuts(m.transfers.cuts.Cuts(tree, m.carried.exists)))
	return d
}

// packAndRemove takes a tree out of the world, or changes nothing. The tree is valid until the next call.
func (m *Machine) packAndRemove(root ecs.Entity, to string) (tree handoff.Contents, err error) {
	w, copier, catalog := m.world, cargo.Of(m.world), m.engine.Catalog
	if m.transfers.original == nil {
		m.transfers.original, m.transfers.detached, m.transfers.departures = catalog.NewPacker(), catalog.NewPacker(), map[offerID]departure{}
	}
	defer copier.Finish()
	settings := cargo.GatherOptions{Along: w.ChildOf(), Keys: true, ExternalEdges: true, Stored: catalog.Stores}
	batch, err := copier.Gather(handingOff, []ecs.Entity{root}, &settings)
	if err != nil {
		return tree, err
	}
	tree.Members = len(batch.Places)
	tree.Original, err = m.transfers.original.Pack(handingOff, batch)
	if err != nil {
		return tree, err
	}
	if err := catalog.CheckLoadable(handingOff, tree.Original.Change); err != nil {
		return tree, err
	}
	timers := m.carried.timersOf(batch)
	for _, t := range timers {
		tree.Timers = append(tree.Timers, t.Timer)
	}
	if batch.NeedsCompensation {
		copier.Finish()
		settings.ExternalEdges = false
		_, err = copier.Gather(handingOff, []ecs.Entity{root}, &settings)
		if err == nil {
			batch, err = copier.Detach()
		}
		if err == nil {
			tree.Detached, err = m.transfers.detached.Pack(handingOff, batch)
		}
		if err != nil {
			return tree, err
		}
	}
	if err := m.transfers.stash.Keep(handingOff, membersOf(tree)); err != nil {
		return tree, err
	}
	if m.ghosts != nil {
		m.ghosts.Departing(membersOf(tree), to)
	}
	m.carried.carry(root, timers)
	m.backlog.KeepOwed(membersOf(tree))
	defer w.SetReason(w.SetReason(core.Departing))
	w.DepartNow(membersOf(tree))
	setInTransit(m.world, tree, true)
	return tree, nil
}

func membersOf(tree handoff.Contents) []ecs.Entity { return tree.Original.IDs[:tree.Members] }

func setInTransit(w *core.World, tree handoff.Contents, away bool) {
	w.SetInTransit(membersOf(tree), tree.Original.Change.Keys(), away)
}

// eachTree calls f for each tree in the outboxes.
func eachTree(books handoff.Books, types *change.TypeCache, f func(handoff.Contents) error) error {
	for _, to := range slices.Sorted(maps.Keys(books.Out)) {
		for _, o := range books.Out[to].Waiting {
			contents, err := handoff.Open(types, o.Parcel)
			if err == nil && contents.Original != nil {
				err = f(contents)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// holdTrees holds the ids, keys and timers of the trees in the outboxes of a sector that is being loaded.
// A return must not fail, so it makes sure that today's types can take them.
func (m *Machine) holdTrees() error {
	var batches []*cargo.Batch
	err := eachTree(m.handoffs.Books, &m.types, func(tree handoff.Contents) error {
		batch, err := m.unpackParcel(tree.Original)
		if err == nil {
			batch.SplitExternal(tree.Members)
			err = errors.Join(cargo.Of(m.world).Check(handingOff, batch), m.world.CanTake(handingOff, batch.IDs))
		}
		for n := 0; err == nil && n < tree.Members; n++ {
			var pending []cargo.ExternalEdges
			pending, err = m.pendingEdges(tree.Original.IDs[n])
			m.transfers.hasPendingEdges = m.transfers.hasPendingEdges || len(pending) > 0
		}
		if err == nil {
			setInTransit(m.world, tree, true)
			m.carried.carryPacked(tree)
			batches = append(batches, batch)
		}
		return err
	})
	// A parcel of format 1 lacks its timers. It takes all the trees to be away to tell whose they are.
	for _, batch := range batches {
		m.carried.carry(batch.IDs[0], m.carried.timersOf(batch))
	}
	return err
}

// maxLeaving is how many handoffs may wait for each other, each asked for by the work of the one before.
const maxLeaving = 16

// finishTree does the work that waits for a tree which is about to be handed off, since a parcel has
// none: its members' ordinary Enters, the events that may name them, and their DestroyLater. With an
// error, the tree must stay.
func (m *Machine) finishTree(root ecs.Entity) error {
	t := &m.transfers
	if slices.Contains(t.leaving, root) {
		return errors.New("it is leaving already")
	}
	if len(t.leaving) == maxLeaving {
		return fmt.Errorf("%w: the work of %d handoffs in a row has asked for another", game.ErrCascade, maxLeaving)
	}
	// What this work asks for, such as an event or a timer of the tree's, is served while the tree is
	// still here. The effects that were made before it keep their turn.
	earlier := m.engine.Effects
	m.engine.Effects = nil
	t.leaving = append(t.leaving, root)
	defer func() {
		t.leaving = t.leaving[:len(t.leaving)-1]
		m.engine.Effects = earlier
	}()
	followUps := 0
	for round := 0; m.failure == nil; round++ {
		if m.world.Held(root) {
			return errors.New("it has been given to DestroyLater")
		}
		if round == maxRounds || followUps > maxFollowUps {
			return fmt.Errorf("%w: the work that waits for it keeps leading to more", game.ErrCascade)
		}
		work := m.finishTreeRound(root, round < fullRounds)
		if work == 0 {
			break
		}
		if round > 0 {
			followUps += work
		}
		m.serveEffects()
	}
	return m.failure
}

// finishTreeRound does a tree's waiting work in the order of a tick, and returns how much there was.
// Without events it leaves those alone, so that a handler which always raises another holds up no tree.
func (m *Machine) finishTreeRound(root ecs.Entity, events bool) (work int) {
	m.beginDirectChange()
	if m.systems.OwesEnter(root) {
		m.propagatePoses()
		work += m.systems.EnterTree(root)
	}
	if events && m.systems.EventsNameEntities() {
		work += m.systems.DeliverEvents()
	}
	return work + m.world.DestroyHeldBelow(root)
}
