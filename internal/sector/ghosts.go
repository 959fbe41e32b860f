package sector

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/sector/ghost"
)

// This file joins the machine to the protocol of package ghost.

// GhostMail is the subscriptions and the updates that the cells of a grid send each other.
const GhostMail MotionKind = 2

// startGhosts does nothing unless the sector is a cell with a margin, and has neighbours.
func (m *Machine) startGhosts() {
	c := m.config
	if m.roaming == nil || c.Game.Grid.Margin == 0 || c.Intercept != nil {
		return
	}
	config := ghost.Config{
		Engine: m.engine, Cell: m.roaming.cell, Interval: c.Interval, Lead: c.Clock.Lead, Durable: m.log.head.Sequence,
		Serial: &m.memory.ghostSerial, Send: m.sendGhostMail, Warn: func(err error) { m.warn("ghosts are incomplete", err) },
	}
	if m.stepper != nil {
		config.Rounded = m.stepper.RoundedIndex()
	}
	m.ghosts = ghost.New(config)
	m.watchers.sawArrive = m.ghosts.SawArrive
	m.tendGhosts()
}

func (m *Machine) sendGhostMail(to string, parts ...[]byte) {
	at := slices.IndexFunc(m.motion, func(mail Motion) bool { return mail.To == to && mail.Kind == GhostMail })
	if at < 0 {
		m.motion = append(m.motion, Motion{From: m.config.Name, To: to, Kind: GhostMail, Data: slices.Concat(parts...)})
		return
	}
	for _, part := range parts {
		m.motion[at].Data = append(m.motion[at].Data, part...)
	}
}

// GhostsDue returns the time from which [TendGhosts] has work, or zero. It is no reason to load a sector, or to keep one loaded.
func (m *Machine) GhostsDue() time.Time {
	if m.ghosts == nil {
		return time.Time{}
	}
	return m.ghosts.Due()
}

// TendGhosts keeps up the exchange of ghosts in a cell that is not ticking. Each [Tick] does so too.
type TendGhosts struct{}

func (TendGhosts) run(m *Machine) { m.tendGhosts() }

func (m *Machine) tendGhosts() {
	if m.readyGhosts() && m.ghosts.Tend() {
		m.pilots.restless = true
	}
}

// readyGhosts brings up to date what the exchange reads, and reports whether there is one to use.
func (m *Machine) readyGhosts() bool {
	if m.ghosts == nil || m.failure != nil {
		return false
	}
	m.updateSpace()
	if ws := &m.watchers; ws.planner != nil && m.engine.SpaceHistory() > 0 {
		m.ghosts.SetFrames(slices.Sorted(maps.Keys(ws.present)), ws.planner)
	}
	return m.failure == nil
}

func (m *Machine) publishGhosts() {
	if m.readyGhosts() {
		m.ghosts.Publish()
	}
}

func (m *Machine) takeGhostMail(from string, data []byte) {
	if m.ghosts == nil {
		return
	}
	changed, asked := m.ghosts.Receive(from, data)
	m.pilots.restless = m.pilots.restless || changed
	if asked {
		m.publishGhosts()
	}
}

// ghostsSealed follows the sealing of a record.
func (m *Machine) ghostsSealed() {
	if m.ghosts != nil && !m.config.Lockstep {
		m.ghosts.Sealed(m.log.head.Sequence)
	}
}

func (m *Machine) ghostsDurable(record uint64) {
	if m.ghosts != nil && !m.config.Lockstep && m.ghosts.Durable(record) {
		m.publishGhosts()
	}
}

func (m *Machine) endGhostRound() {
	if m.ghosts != nil && m.config.Lockstep {
		m.publishGhosts()
		m.ghosts.EndRound()
	}
}

// ghostsArrived follows the building of a tree, whose members had some ids in a sector.
func (m *Machine) ghostsArrived(members []ecs.Entity, from string, ids []ecs.Entity) {
	if m.readyGhosts() {
		m.ghosts.Arrived(members, from, ids, m.transfers.incoming.Lineage)
	}
}
