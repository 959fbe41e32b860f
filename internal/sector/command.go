package sector

import (
	"cmp"
	"errors"
	"strings"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector/results"
)

// Call is what a [Command] and a [Request] have in common.
type Call struct {
	Player  game.Player
	Payload record.Value
	// Subject, unless it is empty, is the key of the entity that it is for. It runs only in the sector that has that.
	Subject string
	// Barred, unless it is nil, is why the player may not address the subject.
	Barred error
	// Caller is set for a call that has come over a connection. A batch then has its [Answer].
	Caller Caller

	// Result is the outcome. It must not be told to anyone until the next batch is durable.
	Result game.Result
}

// ErrNotFound is why a key leads nowhere. A player cannot tell one that is forbidden from one that no sector has.
var ErrNotFound = errors.New("no sector has that key, or game.Locatable does not allow it")

// Command runs a command, unless it is a repeat or must not run here and now.
type Command struct {
	Call
	ID results.ID
	// After is the number of the session's command that must have run before it, or 0.
	After uint64
	// Applied means that it has been applied by this input, and not by an earlier one.
	Applied bool
}

func (c *Command) run(m *Machine) {
	m.watchers.awaitResult(&c.Call)
	result, known, err := m.results.Recall(&m.types, c.ID)
	m.fail(err)
	if !known {
		result, known = m.results.OutOfTurn(m.config.Name, c.ID, c.After)
	}
	if known {
		c.Result = result
		return
	}
	if result, refused := m.checkSubject(&c.Call); refused {
		m.results.Remember(c.ID, result)
		c.Result = result
		return
	}
	if result, refused := m.checkOpen(&c.Call, true); refused {
		m.results.Remember(c.ID, result)
		c.Result = result
		return
	}
	conclude := func(result game.Result) {
		c.Result = result
		m.results.Remember(c.ID, result)
		m.config.Monitor.CountCommand(result.Status)
	}
	if !m.attemptCommand(c, func() { conclude(m.apply(c)) }) {
		conclude(results.Of(nil, errStruckOut))
	}
}

// apply runs a command that is new, and returns its result.
func (m *Machine) apply(c *Command) game.Result {
	m.updateSpace()
	tx, err := m.engine.Decide(c.Player, c.ID.Number, c.Payload)
	result := results.Of(tx, err)
	switch {
	case err == nil:
		c.Applied, m.instance.visited = true, true
		m.commit(tx)
	case result.Status == game.Rejected:
		result.Reason = shorten(result.Reason, maxRejection)
	default:
		m.warn(CommandFailed, shortError{err})
	}
	return result
}

// CommandFailed is the warning for a command whose result is game.Failed.
const CommandFailed = "a command has failed"

// Request answers a request. It changes nothing.
type Request struct{ Call }

func (r *Request) run(m *Machine) {
	m.watchers.awaitResult(&r.Call)
	result, refused := m.checkSubject(&r.Call)
	if !refused {
		result, refused = m.checkOpen(&r.Call, false)
	}
	if !refused {
		m.updateSpace()
		result = results.Of(m.engine.Answer(r.Player, r.Payload))
	}
	r.Result = result
}

// checkSubject returns the result of a call that must not run here because of its subject. One that is barred is
// refused even if it is here, or a player could find it by trying each sector.
func (m *Machine) checkSubject(c *Call) (result game.Result, refused bool) {
	if c.Barred != nil {
		return game.Result{Status: game.Rejected, Reason: c.Barred.Error()}, true
	}
	if c.Subject == "" || m.world.Lookup(c.Subject) != 0 {
		return result, false
	}
	// What the peers have heard of this sector may be a commit behind.
	at, unsure := m.config.Peers.Locate(c.Subject, m.config.Name)
	if at != "" || unsure || m.world.KeyInTransit(c.Subject) {
		return game.Result{Status: game.Moved, Reason: cmp.Or(at, m.config.Name)}, true
	}
	return game.Result{Status: game.Rejected, Reason: ErrNotFound.Error()}, true
}

// ExpireResults forgets the commands whose ids are times long past.
type ExpireResults struct{}

func (ExpireResults) run(m *Machine) { m.results.Expire(m.engine.Now, m.config.KeepEvents) }

// HasResultsToExpire reports whether a later [ExpireResults] will find work, even if no command comes.
func (m *Machine) HasResultsToExpire() bool { return m.results.HasExpiring(m.engine.Now) }

// A rejection or a failure may quote the command, so only this many bytes are kept of its reason, and logged of its error.
const maxRejection, maxWarning = 256, 16 << 10

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// shortError is an error whose text is cut to maxWarning.
type shortError struct{ error }

func (e shortError) Error() string { return shorten(e.error.Error(), maxWarning) }

func (e shortError) Unwrap() error { return e.error }
