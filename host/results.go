package host

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/change"
	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/wire"
)

const (
	// Under resultPrefix, a player and a big-endian id are the result's serial number and the
	// result. Under forgottenPrefix and a player is the highest id whose result is gone.
	resultPrefix    = "result/"
	forgottenPrefix = "forgotten/"

	// An id from firstClockID up is taken for microseconds since 1970, as the bundled clients' are.
	// The highest of those whose result is gone is under lapsedPrefix and the player. Once that time is
	// long past, it is under lapsedPrefix alone, for all players, so that one who has left costs nothing.
	firstClockID = 1 << 49
	lapsedPrefix = "lapsed/"

	// resultsPerPlayer keeps one busy player from pushing out the results of the rest.
	resultsPerPlayer = 1024
	// leastResultAge leaves a client time to come back and repeat a command, however short KeepEvents is.
	leastResultAge = 2 * time.Minute
)

// results remembers what became of the latest commands.
type results struct {
	ledger *record.Ledger
	limit  int
	count  int
	serial uint64
	// order is oldest first, and may have some that have been forgotten.
	order  []resultOf
	ids    map[string][]uint64 // of each player, oldest first
	lapsed map[string]bool     // the players who have a key under lapsedPrefix
}

type resultOf struct {
	player     string
	id, serial uint64
}

func resultKey(player string, id uint64) string {
	return string(binary.BigEndian.AppendUint64(append(append(make([]byte, 0, 64), resultPrefix...), player...), id))
}

func (r *results) read(ledger *record.Ledger, limit int) error {
	*r = results{ledger: ledger, limit: limit, ids: map[string][]uint64{}, lapsed: map[string]bool{}}
	for _, p := range ledger.Under(lapsedPrefix) {
		r.lapsed[p.Key] = true
	}
	for _, p := range ledger.Under(resultPrefix) {
		split := len(p.Key) - 8
		if split <= 0 {
			return fmt.Errorf("%w: a result names no player", wire.ErrDamaged)
		}
		r.order = append(r.order, resultOf{p.Key[:split], binary.BigEndian.Uint64([]byte(p.Key[split:])), wire.NewReader(p.Value).Uvarint()})
	}
	slices.SortFunc(r.order, func(a, b resultOf) int { return cmp.Compare(a.serial, b.serial) })
	for _, o := range r.order {
		r.ids[o.player], r.serial = append(r.ids[o.player], o.id), o.serial
	}
	r.count = len(r.order)
	return nil
}

func (r *results) mark(key string) uint64 {
	id, _ := binary.Uvarint(r.ledger.Get(key))
	return id
}

func (r *results) raise(key string, id uint64) {
	if id > r.mark(key) {
		r.ledger.Put(key, wire.AppendUvarint(nil, id))
	}
}

// tooOld reports whether an id that has no result may have had one.
func (r *results) tooOld(player string, id uint64) bool {
	if id < firstClockID {
		return id <= r.mark(forgottenPrefix+player)
	}
	return id <= max(r.mark(lapsedPrefix+player), r.mark(lapsedPrefix))
}

// recall returns a command's result, unless it is sure to be new.
func (r *results) recall(types *change.Types, player string, id uint64) (result game.Result, known bool, err error) {
	if stored := r.ledger.Get(resultKey(player, id)); stored != nil {
		from := wire.NewReader(stored)
		from.Uvarint()
		result = rules.ReadResult(types, from)
		return result, true, from.End()
	}
	if r.tooOld(player, id) {
		return game.Result{Status: game.Unknown, Reason: "the command's id is too old to tell whether it has run"}, true, nil
	}
	return result, false, nil
}

func (r *results) remember(player string, id uint64, result game.Result) {
	r.serial++
	r.count++
	r.ledger.Put(resultKey(player, id), rules.AppendResult(wire.AppendUvarint(make([]byte, 0, 8), r.serial), result))
	r.order, r.ids[player] = append(r.order, resultOf{player, id, r.serial}), append(r.ids[player], id)
	if len(r.ids[player]) > resultsPerPlayer {
		r.forgetOldest(player)
	}
	for ; r.count > r.limit; r.order = r.order[1:] {
		if !r.isForgotten(r.order[0]) {
			r.forgetOldest(r.order[0].player)
		}
	}
	if len(r.order) > 2*r.limit {
		r.order = slices.DeleteFunc(r.order, r.isForgotten)
	}
}

func (r *results) isForgotten(o resultOf) bool { return r.ledger.Get(resultKey(o.player, o.id)) == nil }

func (r *results) forgetOldest(player string) {
	ids := r.ids[player]
	if r.ids[player] = ids[1:]; len(ids) == 1 {
		delete(r.ids, player)
	}
	r.count--
	r.ledger.Put(resultKey(player, ids[0]), nil)
	if ids[0] < firstClockID {
		r.raise(forgottenPrefix+player, ids[0])
	} else {
		r.raise(lapsedPrefix+player, ids[0])
		r.lapsed[player] = true
	}
}

// expire forgets the commands whose ids are times before some moment.
func (r *results) expire(before time.Time) {
	horizon, highest := uint64(max(before.UnixMicro(), 0)), uint64(0)
	if horizon <= firstClockID {
		return
	}
	expired := func(id uint64) bool { return firstClockID <= id && id < horizon }
	r.order = slices.DeleteFunc(r.order, func(o resultOf) bool {
		if expired(o.id) && !r.isForgotten(o) {
			r.ledger.Put(resultKey(o.player, o.id), nil)
			r.count, highest = r.count-1, max(highest, o.id)
		}
		return expired(o.id)
	})
	for player, ids := range r.ids {
		if r.ids[player] = slices.DeleteFunc(ids, expired); len(r.ids[player]) == 0 {
			delete(r.ids, player)
		}
	}
	for _, player := range slices.Sorted(maps.Keys(r.lapsed)) {
		if id := r.mark(lapsedPrefix + player); player != "" && expired(id) {
			r.ledger.Put(lapsedPrefix+player, nil)
			delete(r.lapsed, player)
			highest = max(highest, id)
		}
	}
	r.raise(lapsedPrefix, highest)
}
