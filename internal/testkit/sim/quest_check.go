package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server/history"
)

// This file takes a census of the store after each commit and each removal, as orrery verify would after a crash at
// that moment. It then looks for each tree of the model in the stored worlds, parcels and blobs.

// questLog is what a sector has committed.
type questLog struct {
	state record.State
	table record.Table
	world *change.State

	holdings history.Holdings
	tokens   []token
}

func (q *quest) committed(w *write) {
	name := w.author.name
	l := q.logs[name]
	if l == nil {
		l = &questLog{state: record.State{Ledger: &record.Ledger{}}, world: change.NewState(&change.Change{})}
		q.logs[name] = l
		if w.author.removals > 0 && w.author.invitation == nil {
			q.reach("a name that is used again")
		} else if w.author.removals > 0 {
			q.reach("an instance that a late offer makes again")
		}
	}
	rec, err := record.Decode(&q.types, &l.table, w.data)
	q.must(SoundLog, err)
	q.trace("%s commits record %d", w.author.label, rec.Sequence)
	for _, stored := range rec.AllEvents() {
		value, err := questReleases()[1].server.Payload(stored.Value)
		q.must(ChangedTypes, err)
		q.trace("    event %d: %T%+[2]v", stored.Number, printable(value))
		q.follow(name, value)
	}
	log := &history.Log{Store: q.store, Sector: name}
	if rec.Checkpoint != l.state.Checkpoint && rec.Checkpoint.Sequence == l.state.Sequence {
		// It may have other types than the records before it.
		stored, err := log.Checkpoint(context.Background(), rec.Checkpoint)
		q.must(SoundLog, err)
		l.world = change.NewState(stored.World)
	}
	for _, entry := range rec.Entries {
		q.must(SoundLog, l.world.Apply(entry.Change))
		l.state.Ledger.Apply(entry.Postings)
	}
	l.state.Advance(rec)
	l.state.World, err = l.world.Whole()
	q.must(SoundLog, err)
	l.world = change.NewState(l.state.World)
	l.tokens = q.tokensIn(l.state.World)
	l.holdings, err = log.Holdings(context.Background(), &l.state)
	q.must(AvatarOnce, err)
	if strings.HasPrefix(name, "match~") && len(l.tokens) > matchCapacity*entitiesPerTree {
		q.fail(Capacity, "%s has %v", name, l.tokens)
	}
	q.takeCensus()
}

func (q *quest) tokensIn(world *change.Change) (tokens []token) {
	for _, column := range world.Columns {
		if column.Type.Name != "quest.Token" {
			continue
		}
		column.Rows(func(_ uint32, row change.Row) {
			var t token
			q.must(SoundLog, json.Unmarshal(record.Value{Type: column.Type, Data: row.Values}.JSON(), &t))
			tokens = append(tokens, t)
		})
	}
	return tokens
}

func (q *quest) removed(name string) {
	q.trace("the log of %s is gone", name)
	q.reach("a sector that is removed")
	if l := q.logs[name]; len(l.tokens) > 0 {
		q.fail(Removal, "%s is removed with %v", name, l.tokens)
	}
	delete(q.logs, name)
	q.announceKeys(name, nil)
	q.takeCensus()
}

// takeCensus returns how many avatars are parked.
func (q *quest) takeCensus() (parked int) {
	holdings, places := map[string]history.Holdings{}, map[string][]placedToken{}
	place := func(at string, tokens []token) {
		for _, t := range tokens {
			places[t.Name] = append(places[t.Name], placedToken{at, t.Coins})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(q.logs)) {
		holdings[name] = q.logs[name].holdings
		place(name, q.logs[name].tokens)
	}
	census, err := history.TakeCensus(&q.types, holdings)
	if errors.Is(err, handoff.ErrUnaccounted) {
		q.must(Removal, err)
	}
	q.must(AvatarOnce, err)
	for _, tree := range census.InTransit {
		place("transit", q.tokensIn(tree.Original.Change))
	}
	for _, tree := range census.Parked {
		place(inVault, q.tokensIn(tree.Original.Change))
	}
	q.checkPlaces(places)
	if want := len(q.model.current) - len(mules); q.logs[town] != nil && census.Avatars != want {
		q.fail(AvatarOnce, "the census counts %d avatars of %d", census.Avatars, want)
	}
	return len(census.Parked)
}

const inVault = "a home's vault"

type placedToken struct {
	at    string
	coins int
}

// checkPlaces is given the places of all tokens, by name.
func (q *quest) checkPlaces(places map[string][]placedToken) {
	m := &q.model
	for _, name := range slices.Sorted(maps.Keys(m.living)) {
		root, pack, promise := places[name], places[name+packName], TreeOnce
		if isHero(name) {
			promise = AvatarOnce
		}
		switch {
		case len(root)+len(pack) == 0 && m.erasures[playerOf(name)] > 0:
			q.reach("an avatar that is erased")
			m.erasures[playerOf(name)]--
			m.forget(name)
		case len(root) != 1 || len(pack) != 1 || root[0].at != pack[0].at:
			q.fail(promise, "%s is in %v, and its pack in %v", name, root, pack)
		case root[0].coins != m.living[name]:
			q.fail(LetterOnce, "%s, in %s, has %d coins of %d", name, root[0].at, root[0].coins, m.living[name])
		case root[0].at == inVault && m.doomed[name]:
			q.reach("a parked avatar that is to be erased")
		}
		delete(places, name)
		delete(places, name+packName)
	}
	if len(places) > 0 {
		q.fail(AvatarOnce, "these are dead, or were never born: %v", places)
	}
}

func (q *quest) unsettled() *Failure {
	for _, name := range q.sectors() {
		l, r := q.logs[name], q.cluster.holder(name)
		switch {
		case l == nil || r == nil || r.driver == nil:
			return waitingFor(RunsOn, "%s does not run", name)
		case r.host.program.server.KindOf(name) != nil || l.holdings.Phase != handoff.Running:
			return waitingFor(Removal, "%s has not been removed, and is in phase %d with %v", name, l.holdings.Phase, l.tokens)
		case l.holdings.Waiting() > 0:
			return waitingFor(TreeOnce, "%s has %d parcels that wait for their verdicts", name, l.holdings.Waiting())
		}
		for _, peer := range slices.Sorted(maps.Keys(l.holdings.Out)) {
			if q.logs[peer] == nil {
				return waitingFor(Removal, "%s has an outbox for %s, which is gone", name, peer)
			}
		}
	}
	var parked *Failure
	if q.takeCensus() > 0 {
		parked = waitingFor(AvatarOnce, "the avatar of a player who is present is still parked")
	}
	return cmp.Or(parked, q.model.unsettled())
}

// checkEnd checks that the store has only the sectors that are left, and verifies and replays those.
func (q *quest) checkEnd() {
	ctx := context.Background()
	for _, name := range slices.Sorted(maps.Keys(q.store.removals)) {
		if ids, err := q.store.Checkpoints(ctx, name); q.logs[name] == nil && (err != nil || len(ids) > 0) {
			q.fail(Removal, "%s has left the checkpoints %v: %v", name, ids, err)
		}
	}
	for _, name := range q.sectors() {
		log := &history.Log{Store: q.store, Sector: name}
		latest, _, err := log.Verify(ctx)
		q.must(SoundLog, err)
		_, err = log.Holdings(ctx, latest)
		q.must(AvatarOnce, err)
		if rules.IsHome(name) {
			continue
		}
		kept, err := log.Kept(ctx, latest)
		q.must(SoundLog, err)
		start, err := log.Checkpoint(ctx, kept[0].Ref)
		q.must(SoundLog, err)
		_, err = sector.Replay(q.cluster.newest.server, name, start, log.Records(ctx, start.Sequence+1, latest.Sequence, &start.Hash))
		q.must(Replay, err)
	}
}
