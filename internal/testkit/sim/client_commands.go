package sim

import (
	"slices"
	"strconv"

	"github.com/orrery/orrery/internal/format/protocol"
)

// session is the plainest way to keep several commands under way and in order, as docs/protocol.md describes it.
// Those that are under way at one time are all for one subject.
type session struct {
	number, lastID uint64
	// serial counts the commands that have been given, over all the player's sessions.
	serial int
	// pending has those that have no final outcome, oldest first, and target is the sector that they go to.
	pending []*pendingCommand
	target  string
	// appliedInCalm means that one has been applied which was given after the last fault.
	appliedInCalm bool
}

type pendingCommand struct {
	order
	// id is 0 while no sector can have applied it. copies is how often it has been sent with that.
	id     uint64
	copies int
	inCalm bool
}

const maxPending = 4

func (c *client) giveCommands() {
	if c.faults.stopped && (c.appliedInCalm || len(c.pending) > 0) {
		return
	}
	var subject string
	if len(c.pending) > 0 {
		subject = c.pending[0].Subject
	} else {
		c.target = pick(c.random, sectorNames)
		subject = pick(c.random, append([]string{buoyOf(c.target)}, ships...))
		if at, _ := c.checker.Locate(subject, ""); at != "" && !c.oneIn(4) {
			c.target = at
		}
		if c.number == 0 || c.oneIn(8) {
			c.number, c.lastID = c.number+1, 0 // the player has started the program anew
		}
	}
	// Commands are added behind others only at times, so that the client gets on to another subject.
	for len(c.pending) == 0 || len(c.pending) < maxPending && c.oneIn(2) {
		c.serial++
		c.pending = append(c.pending, &pendingCommand{order: order{c.serial, subject, c.chooseAction()}, inCalm: c.faults.stopped})
	}
}

func (c *client) chooseAction() action {
	switch {
	case c.faults.stopped:
		return action{Verb: idle}
	case c.strikes(cursedCommand, 30):
		return cursedAction(c.random)
	}
	return randomAction(c.random)
}

// sendCommands sends all that are pending, whether or not their answers are on the way.
func (c *client) sendCommands() {
	if len(c.pending) == 0 || c.connect(c.target) == nil {
		return
	}
	open := c.connections[c.target]
	var after uint64
	for _, p := range c.pending {
		if p.id == 0 {
			c.lastID = max(c.lastID+1, uint64(open.runner.host.wall().UnixMicro()))
			p.id, p.copies = c.lastID, 0
		}
		p.copies++
		message := protocol.Call{Kind: protocol.Command, Session: c.number, ID: p.id, After: after}
		if slices.Contains(ships, p.Subject) {
			message.Key = p.Subject
		}
		open.sendCommand(p.order, message)
		after = p.id
	}
}

// settle takes an outcome. It heeds only that of the oldest command, and asks for the others again in their turn.
func (c *client) settle(outcome protocol.Outcome) {
	if len(c.pending) == 0 || c.pending[0].id != outcome.ID {
		return
	}
	first := c.pending[0]
	switch outcome.Status {
	case protocol.Unavailable:
	case protocol.Moved:
		c.target = outcome.Reason
		c.dropIDs()
	case protocol.Stale:
		past, err := strconv.ParseUint(outcome.Reason, 10, 64)
		c.must(CommandAnswered, err)
		c.lastID = max(c.lastID, past)
		if first.copies > 1 {
			c.pending = c.pending[1:] // nobody can tell whether it has run
		} else {
			c.dropIDs()
		}
	default:
		c.appliedInCalm = c.appliedInCalm || first.inCalm && outcome.Status == protocol.Applied
		c.pending = c.pending[1:]
	}
}

// dropIDs is for when the oldest command has not run, and so none of those behind it has.
func (c *client) dropIDs() {
	for _, p := range c.pending {
		p.id = 0
	}
}
