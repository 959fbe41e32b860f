package results

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
)

const (
	// Under resultPrefix, an issuer and a big-endian id are the result's serial number and the result.
	resultPrefix = "result/"

	// resultsPerPlayer keeps one busy player from pushing out the results of the rest. It counts for each source apart.
	resultsPerPlayer = 1024
	// A result of more than smallResult bytes is large. Those of a player, and those of a sector, take at most so many
	// bytes. Small ones are bounded by their number, so large ones do not push out the small ones of other players.
	smallResult    = 128
	largePerPlayer = 1 << 20
	largePerSector = 8 << 20
	// leastResultAge leaves a client time to come back and repeat a command, however short KeepEvents is.
	leastResultAge = 2 * time.Minute
)

// Book remembers what became of the latest commands.
type Book struct {
	ledger *record.Ledger
	limit  int
	count  int
	serial uint64
	// order is oldest first, and may have some that have been forgotten.
	order []ID
	// byPlayer has the remembered commands of each player and source, oldest first.
	byPlayer map[Issuer][]ID
	// large is order for the large results. largeBytes is their size, and largeOf that of each player and source.
	large      []ID
	largeBytes int
	largeOf    map[Issuer]int
	// sessions has those of which a result is remembered.
	sessions map[Issuer]session
	// inherited is set if the ledger had anything of fromUnknown when it was read.
	inherited bool
	forgotten forgottenIDs
}

// session sums up the remembered results of one client.
type session struct {
	results int
	highest uint64 // of their ids
}

func resultKey(c ID) string {
	key := c.appendKey(append(make([]byte, 0, 64), resultPrefix...))
	return string(binary.BigEndian.AppendUint64(key, c.Number))
}

// Open returns the results in a ledger whose last record has the time written. The book keeps at most limit.
// wall gives the wall clock, by which clients choose their ids, and entropy the key of a hash.
func Open(ledger *record.Ledger, limit int, written time.Time, wall func() time.Time, entropy io.Reader) (*Book, error) {
	b := &Book{ledger: ledger, limit: limit, byPlayer: map[Issuer][]ID{}, largeOf: map[Issuer]int{}, sessions: map[Issuer]session{}}
	type stored struct {
		ID
		serial uint64
	}
	var all []stored
	for _, p := range ledger.Under(resultPrefix) {
		split := max(len(p.Key)-8, 0)
		from := parseIssuer(p.Key[:split])
		if from.Player == "" {
			return nil, fmt.Errorf("%w: a result names no player", wire.ErrDamaged)
		}
		id := binary.BigEndian.Uint64([]byte(p.Key[split:]))
		all = append(all, stored{ID{from, id}, wire.NewReader(p.Value).Uvarint()})
		b.inherited = b.inherited || from.Source == fromUnknown
	}
	slices.SortFunc(all, func(a, b stored) int { return cmp.Compare(a.serial, b.serial) })
	for _, s := range all {
		b.list(s.ID)
		b.serial = s.serial
	}
	b.forgotten = forgottenIDs{ledger: ledger, wall: wall, entropy: entropy, apart: max(limit, leastApart)}
	inherited, err := b.forgotten.read(written)
	b.inherited = b.inherited || inherited
	return b, err
}

// stored returns a result that is remembered.
func (b *Book) stored(types *change.TypeCache, c ID) (result game.Result, found bool, err error) {
	data := b.ledger.Get(resultKey(c))
	if data == nil {
		return result, false, nil
	}
	from := wire.NewReader(data)
	from.Uvarint()
	result = Read(types, from)
	return result, true, from.End()
}

// status returns the status of a result that is remembered, or else 0.
func (b *Book) status(c ID) game.Status {
	data := b.ledger.Get(resultKey(c))
	_, size := binary.Uvarint(data)
	if size <= 0 || size == len(data) {
		return 0
	}
	return game.Status(data[size])
}

// Recall returns a command's result, unless it is sure to be new.
func (b *Book) Recall(types *change.TypeCache, c ID) (result game.Result, known bool, err error) {
	// What format 1 has stored may be of this very command, unless that is a session's, as it had none.
	inherits := b.inherited && c.Source != FromSession
	old := ID{Issuer{Player: c.Player}, c.Number}
	result, known, err = b.stored(types, c)
	if !known && inherits {
		result, known, err = b.stored(types, old)
	}
	if known {
		return result, true, err
	}
	through := b.forgotten.through(c)
	if through == 0 && inherits {
		through = b.forgotten.through(old)
	}
	if through == 0 {
		return result, false, nil
	}
	return b.tooOld(c, through), true, nil
}

// Remember stores the result of a command, and forgets the oldest that are then over a limit.
func (b *Book) Remember(c ID, result game.Result) {
	b.serial++
	b.ledger.Put(resultKey(c), Append(wire.AppendUvarint(make([]byte, 0, 8), b.serial), result))
	if b.list(c) > resultsPerPlayer {
		b.forgetOldest(c.anySession())
	}
	for b.largeOf[c.anySession()] > largePerPlayer {
		b.forgetOldest(c.anySession())
	}
	for ; b.largeBytes > largePerSector; b.large = b.large[1:] {
		for !b.isForgotten(b.large[0]) {
			b.forgetOldest(b.large[0].anySession())
		}
	}
	if len(b.large) > 2*min(b.limit, largePerSector/smallResult) {
		b.large = slices.DeleteFunc(b.large, b.isForgotten)
	}
	for ; b.count > b.limit; b.order = b.order[1:] {
		if !b.isForgotten(b.order[0]) {
			b.forgetOldest(b.order[0].anySession())
		}
	}
	if len(b.order) > 2*b.limit {
		b.order = slices.DeleteFunc(b.order, b.isForgotten)
	}
}

// list notes a result that is in the ledger, and returns how many its player has of that source.
func (b *Book) list(c ID) int {
	b.count++
	b.order = append(b.order, c)
	if b.weigh(c, 1) {
		b.large = append(b.large, c)
	}
	player := c.anySession()
	b.byPlayer[player] = append(b.byPlayer[player], c)
	if c.Source == FromSession {
		s := b.sessions[c.Issuer]
		b.sessions[c.Issuer] = session{s.results + 1, max(s.highest, c.Number)}
	}
	return len(b.byPlayer[player])
}

// weigh counts the bytes of a result that is in the ledger, or with a sign of -1 takes them off, if it is large.
func (b *Book) weigh(c ID, sign int) (large bool) {
	size, player := len(b.ledger.Get(resultKey(c))), c.anySession()
	if size <= smallResult {
		return false
	}
	b.largeBytes += sign * size
	b.largeOf[player] += sign * size
	if b.largeOf[player] == 0 {
		delete(b.largeOf, player)
	}
	return true
}

// remove takes a result out of the ledger. The caller takes it off byPlayer, and marks its id as forgotten.
func (b *Book) remove(c ID) {
	b.count--
	b.weigh(c, -1)
	b.ledger.Put(resultKey(c), nil)
	if c.Source != FromSession {
		return
	}
	if s := b.sessions[c.Issuer]; s.results > 1 {
		b.sessions[c.Issuer] = session{s.results - 1, s.highest}
	} else {
		delete(b.sessions, c.Issuer)
	}
}

func (b *Book) isForgotten(c ID) bool { return b.ledger.Get(resultKey(c)) == nil }

func (b *Book) keep(player Issuer, commands []ID) {
	if len(commands) == 0 {
		delete(b.byPlayer, player)
	} else {
		b.byPlayer[player] = commands
	}
}

func (b *Book) forgetOldest(player Issuer) {
	own := b.byPlayer[player]
	b.keep(player, own[1:])
	b.remove(own[0])
	b.forgotten.add(own[0])
}

// Expire forgets the commands whose ids are times long past. Ids go by the wall clock, and the game's
// time may be far from that. Either may be wrong, so both must agree that an id is old.
func (b *Book) Expire(gameTime time.Time, age time.Duration) {
	age = max(age, leastResultAge)
	horizon := min(idAt(b.forgotten.cautiousNow().Add(-age)), idAt(gameTime.Add(-age)))
	if horizon <= firstClockID {
		return
	}
	expired := func(c ID) bool { return c.isTime() && c.Number < horizon }
	var removed []ID
	b.order = slices.DeleteFunc(b.order, func(c ID) bool {
		if expired(c) && !b.isForgotten(c) {
			b.remove(c)
			removed = append(removed, c)
		}
		return expired(c)
	})
	for player, own := range b.byPlayer {
		b.keep(player, slices.DeleteFunc(own, expired))
	}
	b.forgotten.expire(horizon, removed)
}

// HasExpiring reports whether Expire will forget a result within its age from now.
func (b *Book) HasExpiring(gameTime time.Time) bool {
	now := min(idAt(b.forgotten.wall()), idAt(gameTime))
	return slices.ContainsFunc(b.order, func(c ID) bool { return c.isTime() && c.Number <= now && now > firstClockID && !b.isForgotten(c) })
}

// A session's commands are kept in order. A client sends them without waiting,
// and each names the one before it. The sector runs none out of turn, and the client sends those again.

// Two statuses that only a session is given, and that are never stored.
const (
	statusUnavailable = game.Status(protocol.Unavailable)
	statusStale       = game.Status(protocol.Stale)
)

// OutOfTurn returns the result of a new command that must not run now, and remembers that if it is for good.
// after is the id of the command that must have run before it, or 0.
func (b *Book) OutOfTurn(sector string, c ID, after uint64) (result game.Result, refused bool) {
	if c.Source != FromSession {
		return result, false
	}
	before := game.Applied
	if after != 0 {
		before = b.status(ID{c.Issuer, after})
	}
	// An id below one that has come is most likely a stray copy of a command that its caller has given up.
	overtaken := c.Number < b.sessions[c.Issuer].highest
	switch {
	case overtaken || before == game.Moved:
		result = game.Result{Status: game.Moved, Reason: sector}
		b.Remember(c, result)
		return result, true
	case before == 0:
		return game.Result{Status: statusUnavailable}, true
	}
	return result, false
}

// tooOld returns the result of a command whose id is in a stretch, up to through, that may have had results.
// A session is told where good ids begin, so that no wrong clock can lock it out.
func (b *Book) tooOld(c ID, through uint64) game.Result {
	// Its client must be left room to count on.
	if past := max(through, idAt(b.forgotten.wall())); c.Source == FromSession && past < protocol.MaxNumber/2 {
		return game.Result{Status: statusStale, Reason: strconv.FormatUint(past, 10)}
	}
	return game.Result{Status: game.Unknown, Reason: protocol.TooOld}
}
