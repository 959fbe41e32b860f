package limit

import (
	"maps"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// Rate describes a token bucket: how much a player may send in a second, and how much in one burst.
type Rate struct {
	PerSecond float64
	Burst     float64
}

// times returns a full bucket with n times the rate and the burst.
func (r Rate) times(n float64) *rate.Limiter {
	return rate.NewLimiter(min(rate.Limit(n*r.PerSecond), rate.Inf), int(min(n*math.Ceil(r.Burst), 1<<30)))
}

// The pools that lend new players their first bursts are as large as so many players' allowances.
const messagePool, bytePool, loginPool = 32, 4, 64

// Allowances keeps what each player may still send, over all their connections. An allowance outlasts its
// connections, so reconnecting gains nothing.
//
// Nor does becoming a new guest. A new allowance starts empty, and borrows its first burst from a pool that
// all share. If that is used up, the player has the steady rate until their own burst has built up.
type Allowances struct {
	messages, inputs, bytes, logins             Rate
	messagePool, inputPool, bytePool, loginPool *rate.Limiter

	mu       sync.Mutex
	byPlayer map[string]*Allowance
	// sweepAt is the size of byPlayer at which the allowances that are not needed are next removed.
	sweepAt int
}

// Allowance is one player's. Any goroutine may use it.
type Allowance struct {
	messages, inputs, bytes, logins bucket
	// Queued counts the bytes of the large frames that wait to be sent to the player.
	Queued atomic.Int64
	// connections is guarded by the lock of the Allowances.
	connections int
}

type bucket struct {
	own, pool *rate.Limiter
	// credit is how much it may still borrow from the pool, if that is positive.
	credit atomic.Int64
}

// NewAllowances returns a set with no players.
func NewAllowances(messages, inputs, bytes, logins Rate) *Allowances {
	return &Allowances{
		messages: messages, messagePool: messages.times(messagePool),
		inputs: inputs, inputPool: inputs.times(messagePool),
		bytes: bytes, bytePool: bytes.times(bytePool),
		logins: logins, loginPool: logins.times(loginPool),
		byPlayer: map[string]*Allowance{},
	}
}

// Open returns a player's allowance for a new connection, which must call Close when it has ended.
func (s *Allowances) Open(player string) *Allowance {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.byPlayer[player]
	if a == nil {
		s.sweep()
		a = &Allowance{}
		a.messages.start(s.messages, s.messagePool)
		a.inputs.start(s.inputs, s.inputPool)
		a.bytes.start(s.bytes, s.bytePool)
		a.logins.start(s.logins, s.loginPool)
		s.byPlayer[player] = a
	}
	a.connections++
	return a
}

// Close undoes one Open.
func (s *Allowances) Close(a *Allowance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a.connections--
}

// sweep forgets the players who have no connection and are not over their rate.
// They come back with an empty allowance, so lose no more than a burst.
func (s *Allowances) sweep() {
	if len(s.byPlayer) < s.sweepAt {
		return
	}
	maps.DeleteFunc(s.byPlayer, func(_ string, a *Allowance) bool {
		return a.connections == 0 && min(a.messages.own.Tokens(), a.inputs.own.Tokens(), a.bytes.own.Tokens(), a.logins.own.Tokens()) >= 0
	})
	s.sweepAt = max(2*len(s.byPlayer), 1024)
}

// minWait is the shortest delay for a player who is over the rate. Their messages then go in batches, which share commits.
const minWait = 100 * time.Millisecond

// Message counts a message, and returns how long it must wait.
func (a *Allowance) Message() time.Duration {
	wait := a.messages.take(1)
	if wait == 0 {
		return 0
	}
	return max(wait, minWait)
}

// Inputs counts some messages that have inputs, and returns how long the next must wait. Those leave the others their whole rate.
func (a *Allowance) Inputs(messages int) time.Duration { return a.inputs.takeAny(messages) }

// Login counts a login and the bytes that it has taken, and returns how long it must wait.
func (a *Allowance) Login(bytes int) time.Duration {
	return max(a.logins.take(1), a.bytes.takeAny(bytes))
}

// Bytes counts some bytes, which must be no more than a burst, and returns how long they must wait.
func (a *Allowance) Bytes(n int) time.Duration { return a.bytes.take(n) }

func (b *bucket) start(r Rate, pool *rate.Limiter) {
	b.own, b.pool = r.times(1), pool
	b.own.AllowN(time.Now(), b.own.Burst())
	b.credit.Store(int64(b.own.Burst()))
}

// takeAny is take for a number that may be more than a burst.
func (b *bucket) takeAny(n int) (wait time.Duration) {
	for burst := b.own.Burst(); n > 0; n -= burst {
		wait = max(wait, b.take(min(n, burst)))
	}
	return wait
}

// take removes n tokens, borrowing them if it may, and returns how long the caller must wait for them.
func (b *bucket) take(n int) time.Duration {
	now := time.Now()
	if b.own.AllowN(now, n) {
		return 0
	}
	if b.credit.Add(int64(-n)) >= 0 && b.pool.AllowN(now, n) {
		return 0
	}
	return b.own.ReserveN(now, n).DelayFrom(now)
}
