package sector

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/transfer/persist"
)

// This file joins the machine to the protocol of package handoff.

// transfers is what a machine knows of the trees that leave and arrive, beyond what the ledger has.
type transfers struct {
	// departures has the trees that have left since the load, until their verdicts.
	departures map[offerID]departure
	// leaving has the roots of the trees whose waiting work is being done before a handoff.
	leaving []ecs.Entity
	// stash has what the trees in transit had that is not stored.
	stash  *cargo.Stash
	trails trails
	// hasPendingEdges is set once the ledger may have edges that wait for a tree in transit.
	hasPendingEdges bool

	// incoming is the mail that is being handled, without its parcel, and seenThere is its observers.
	incoming  handoff.Message
	seenThere replicator.Observers
	// offer is that mail whole, while the protocol has it.
	offer handoff.Message
	// verdicts has those in the next batch that have yet to get their observers.
	verdicts []openVerdict
	// urgent means that the next batch has a message of the game's, or a verdict that a player waits for.
	urgent bool

	// The rest is scratch, made when it is first needed. original and detached pack the two forms of a tree.
	original, detached *persist.Packer
	decodeCache        *persist.DecodeCache
	cuts               handoff.CutFinder
	visibility         *replicator.Visibility
}

// offerID names a parcel by the sector at the other end, and the number that its source has given it.
type offerID struct {
	peer   string
	number uint64
}

// Mail is an offer or a verdict from another sector. It may be late, repeated or out of order.
type Mail handoff.Message

// mailKey is the key of the strikes of one piece of mail.
type mailKey struct {
	offerID
	refuse, verdict bool
}

func (mail *Mail) run(m *Machine) {
	if mail.From == "" {
		m.takePresence(mail.Parcel)
		return
	}
	key := mailKey{offerID{mail.From, mail.Number}, mail.Refuse, mail.Verdict != nil}
	t := &m.transfers
	t.urgent = t.urgent || mail.Signal == handoff.Welcome // the offers that it has held up go again
	receive := func() {
		m.receive(handoff.Message(*mail))
		m.serveStirred()
	}
	if !m.attempt(key, receive) {
		m.warn("a handoff is held up, and will be tried again", fmt.Errorf("number %d with sector %q: %w", mail.Number, mail.From, errStruckOut))
	}
}

func (m *Machine) receive(mail handoff.Message) {
	t := &m.transfers
	t.incoming = handoff.Message{From: mail.From, Number: mail.Number, Lead: mail.Lead, Lineage: mail.Lineage}
	t.seenThere, t.offer = replicator.DecodeObservers(mail.Observers), mail
	m.handoffs.Receive(mail)
	t.offer = handoff.Message{}
	if m.home != nil && mail.Number == 0 {
		m.tendSettled(mail.From)
	}
}

// handoffHandler is a machine as the handoff protocol sees it.
type handoffHandler struct{ machine *Machine }

// Send implements handoff.Handler.
func (h handoffHandler) Send(mail handoff.Message) {
	m := h.machine
	t := &m.transfers
	mail.Lead = m.config.Clock.Lead
	if mail.Verdict == nil {
		d := t.departures[offerID{mail.To, mail.Number}]
		mail.Observers, mail.Lineage = d.observers, d.lineage
		t.urgent = t.urgent || len(mail.Parcel) > 0 && !handoff.IsTree(mail.Parcel)
	} else if mail.Verdict.Became != 0 && len(t.seenThere.Players) > 0 {
		t.verdicts = append(t.verdicts, openVerdict{len(m.next.Mail), t.seenThere.Players})
	}
	t.urgent = t.urgent || mail.Verdict != nil && len(t.seenThere.Players) > 0 || mail.Signal != 0
	m.next.Mail = append(m.next.Mail, mail)
}

// HasUrgentMail reports whether the batch that is being filled has mail that somebody may be waiting for. The
// offer of a tree is not, nor is the verdict on one that no player has seen leave.
func (m *Machine) HasUrgentMail() bool { return m.transfers.urgent }

// send puts an event in the outbox for another sector, or bounces it.
func (m *Machine) send(event rules.Emitted, to string) {
	if err := m.checkDestination(to); err != nil {
		m.announce(game.Bounced{To: to, Reason: rules.Summary(err), Message: event.Append(nil)})
		return
	}
	m.handoffs.Depart(to, handoff.Contents{Message: event.Value}.Encode(), m.engine.Now)
}

// unpackParcel reads a parcel strictly, as its old bytes are pruned once it has been used.
func (m *Machine) unpackParcel(parcel *persist.Parcel) (*cargo.Batch, error) {
	batch, _, err := m.engine.Catalog.Unpack(handingOff, parcel, persist.ReadOptions{Strict: true})
	return batch, err
}

// Players are told of handoffs. A player may learn a tree's id in the other sector only if that sector
// shows them the tree, which only it can tell. So an offer says who saw the tree leave, and the verdict says
// which of them see it where it has arrived. None of this is stored: after a restart nobody is told the id.

// openVerdict is a verdict that has yet to say which of the players who saw a tree leave see it here.
type openVerdict struct {
	// at is its position in the next batch's mail.
	at      int
	players []game.Player
}

func (m *Machine) visibility() *replicator.Visibility {
	if planner := m.watchers.planner; planner != nil {
		return planner.Visibility()
	}
	t := &m.transfers
	if t.visibility == nil {
		t.visibility = replicator.NewVisibility(m.engine, m.warnOfReplication)
		m.useRemoteSights(t.visibility)
	}
	return t.visibility
}

// finishVerdicts comes before mail can leave. It waits until then so that a tree is judged as the next frame will
// show it, after the game has had its say and the trees that travel with it have arrived.
func (m *Machine) finishVerdicts() {
	t := &m.transfers
	for _, v := range t.verdicts {
		m.finishVerdict(v)
	}
	t.verdicts, t.urgent = nil, false
}

func (m *Machine) finishVerdict(v openVerdict) {
	mail := &m.next.Mail[v.at]
	seeing := m.visibility().WouldSee(ecs.Entity(mail.Verdict.Became), v.players)
	mail.Observers = replicator.Observers{Players: seeing}.Encode()
}

// finishVerdictsOn judges a tree that is about to go on to another cell before any frame has shown it, as at a corner.
// Otherwise those who have seen it leave the last cell would stop waiting for it.
func (m *Machine) finishVerdictsOn(root ecs.Entity, to string) {
	if _, toCell := m.sights.grid.CellNamed(to); !toCell {
		return
	}
	m.transfers.verdicts = slices.DeleteFunc(m.transfers.verdicts, func(v openVerdict) bool {
		isAbout := ecs.Entity(m.next.Mail[v.at].Verdict.Became) == root
		if isAbout {
			m.finishVerdict(v)
		}
		return isAbout
	})
}

// showMove counts a step in a handoff, and has the next frame tell of it. there is the root's id in the
// other sector, if the mail that is being handled has brought one.
func (m *Machine) showMove(kind byte, root ecs.Entity, sector string, there ecs.Entity) {
	m.config.Monitor.CountHandoff(kind)
	m.watchers.hurry()
	if planner := m.watchers.planner; planner != nil {
		planner.Move(replicator.Move{Move: protocol.Move{Kind: kind, Root: root, Sector: sector, There: there}, SeenThere: m.transfers.seenThere})
	}
}
