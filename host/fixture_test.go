package host_test

import (
	"context"
	"encoding/binary"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/store"
)

// The till is the game of most tests. A player's account is found by key.
type (
	// Account has a Digest that depends on each payment, and on their order.
	Account struct{ Count, Digest, Rung uint64 }
	Drift   struct{ X int } // checkpointed
	Note    struct{ Text string }

	// Pay replies with how many payments came before it. Zero is rejected.
	Pay struct {
		N    uint64
		Memo string
	}
	// Alarm replies with its timer.
	Alarm struct {
		After, Every time.Duration
		Tag          string
	}
	Snooze struct{ Timer game.Timer }

	Paid struct {
		Player string
		N      uint64
		Memo   string
	}
	Rang struct {
		Player, Tag string
		Every       time.Duration
	}
	Chimed struct{} // transient
)

func (p Paid) Audience() game.Audience { return game.Players(p.Player) }
func (Rang) Audience() game.Audience   { return game.Everyone() }
func (Chimed) Audience() game.Audience { return game.Everyone() }

func (a Account) after(n uint64) Account { return Account{a.Count + 1, a.Digest*31 + n, a.Rung} }

func editAccount(r *game.Reaction, player string, edit func(Account) Account) {
	e, ok := r.Lookup(player)
	if !ok {
		e = r.Spawn(Drift{})
		r.SetKey(e, player)
	}
	account, _ := game.Get[Account](r, e)
	game.Set(r, e, edit(account))
}

func unchecked[C any](*game.Check, C) (struct{}, error) { return struct{}{}, nil }

func till(t testing.TB, extras ...func(*game.Plugin)) *game.Game {
	p := game.NewPlugin("till", "1.0.0")
	game.DefineTrait[Account](p, "Account")
	game.DefineComponent[Drift](p, "Drift", game.Checkpointed())
	game.DefineComponent[Note](p, "Note")
	game.DefineCommand[Pay](p, "Pay")
	game.DefineCommand[Alarm](p, "Alarm")
	game.DefineCommand[Snooze](p, "Snooze")
	game.DefineEvent[Paid](p, "Paid")
	game.DefineEvent[Rang](p, "Rang")
	game.DefineEvent[Chimed](p, "Chimed", game.Transient())
	game.Handle(p, func(c *game.Check, pay Pay) (uint64, error) {
		if pay.N == 0 {
			return 0, errors.New("that is nothing")
		}
		e, _ := c.Lookup(c.Player().ID)
		account, _ := game.Get[Account](c, e)
		return account.Count, nil
	}, func(d *game.Decision, pay Pay, before uint64) error {
		d.Emit(Paid{d.Player().ID, pay.N, pay.Memo})
		d.Reply(before)
		return nil
	})
	game.Handle(p, unchecked, func(d *game.Decision, a Alarm, _ struct{}) error {
		d.Reply(d.EmitAt(d.Now().Add(a.After), Rang{d.Player().ID, a.Tag, a.Every}))
		return nil
	})
	game.Handle(p, unchecked, func(d *game.Decision, s Snooze, _ struct{}) error { d.Cancel(s.Timer); return nil })
	access := []game.Access{game.Writes[Account](), game.Writes[Drift](), game.Spawns()}
	game.React(p, "Credit", func(r *game.Reaction, paid Paid) error {
		editAccount(r, paid.Player, func(a Account) Account { return a.after(paid.N) })
		return nil
	}, access...)
	game.React(p, "Ring", func(r *game.Reaction, rang Rang) error {
		editAccount(r, rang.Player, func(a Account) Account { a.Rung++; return a })
		if rang.Every > 0 {
			r.EmitAt(r.Now().Add(rang.Every), rang)
		}
		return nil
	}, access...)
	for _, extra := range extras {
		extra(p)
	}
	return gameOf(t, p)
}

func gameOf(t testing.TB, p *game.Plugin) *game.Game {
	t.Helper()
	g, err := game.New(p)
	succeed(t, err)
	return g
}

func module(name string, setup func(*schedule.Schedule, *ecs.World)) func(*game.Plugin) {
	return func(p *game.Plugin) {
		game.Load(p, schedule.Module{Name: name, Setup: func(s *schedule.Schedule) { setup(s, s.World()) }})
	}
}

func eachTick(f func(*ecs.World, schedule.Tick)) func(*game.Plugin) {
	return module("each", func(s *schedule.Schedule, w *ecs.World) {
		s.Add("each").Run(func(tick schedule.Tick) { f(w, tick) })
	})
}

var drifting = module("drift", func(s *schedule.Schedule, w *ecs.World) {
	schedule.Match(s.Add("drift"), ecs.NewQuery1[Drift](w)).Each(func(_ schedule.Tick, _ ecs.Entity, row ecs.Row1[Drift]) { row.Get().X++ })
})

// noise returns text that takes nearly its full size in a log, as it hardly compresses.
func noise(seed uint64, size int) string {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	text := make([]byte, size)
	_, _ = rand.NewChaCha8(key).Read(text) // it cannot fail
	for n := range text {
		text[n] &= 0x7f // a command takes only UTF-8
	}
	return string(text)
}

func succeed(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// failsWith checks an error's cause, and words that it must have.
func failsWith(t testing.TB, err, cause error, words ...string) {
	t.Helper()
	if err == nil || cause != nil && !errors.Is(err, cause) || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.Fatalf("got the error %v, want %v with %q", err, cause, words)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// bubble runs a test on a fake clock. It fails if any goroutine is left at the end.
func bubble(t *testing.T, name string, f func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

// pass lets time pass in a bubble, and everything come to rest.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

var (
	silent    = slog.New(slog.DiscardHandler)
	errBroken = errors.New("the disk is on fire")
)

// faulty is a store whose writes can be held, refused, or made and then reported as failed.
type faulty struct {
	store.Store
	mu    sync.Mutex
	fault func(ctx context.Context, op string, write func() error) error
}

func newFaulty() *faulty { return &faulty{Store: store.NewMemory()} }

// on puts a fault around one kind of write, or all for "", in place of any other.
func (f *faulty) on(only string, fault func(ctx context.Context, write func() error) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault = func(ctx context.Context, op string, write func() error) error {
		if only != "" && op != only {
			return write()
		}
		return fault(ctx, write)
	}
}

func (f *faulty) mend() { f.on("nothing", nil) }

func (f *faulty) refuse(op string) {
	f.on(op, func(context.Context, func() error) error { return errBroken })
}

func (f *faulty) hold(op string) (release func()) {
	gate := make(chan struct{})
	f.on(op, func(ctx context.Context, write func() error) error {
		select {
		case <-gate:
			return write()
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return sync.OnceFunc(func() { close(gate) })
}

func (f *faulty) write(ctx context.Context, op string, write func() error) error {
	f.mu.Lock()
	fault := f.fault
	f.mu.Unlock()
	if fault == nil {
		return write()
	}
	return fault(ctx, op, write)
}

func (f *faulty) Append(ctx context.Context, log string, n uint64, data []byte) error {
	return f.write(ctx, "append", func() error { return f.Store.Append(ctx, log, n, data) })
}

func (f *faulty) Prune(ctx context.Context, log string, before uint64) error {
	return f.write(ctx, "prune", func() error { return f.Store.Prune(ctx, log, before) })
}

func (f *faulty) PutCheckpoint(ctx context.Context, log, id string, data []byte) error {
	return f.write(ctx, "put", func() error { return f.Store.PutCheckpoint(ctx, log, id, data) })
}

func (f *faulty) DeleteCheckpoint(ctx context.Context, log, id string) error {
	return f.write(ctx, "delete", func() error { return f.Store.DeleteCheckpoint(ctx, log, id) })
}

// copyOf returns what a crash would leave of a store that is at rest.
func copyOf(t testing.TB, from store.Reader) store.Store {
	ctx, to := t.Context(), store.NewMemory()
	logs, err := from.Logs(ctx)
	succeed(t, err)
	for _, log := range logs {
		first, _, err := from.Bounds(ctx, log)
		for n := uint64(1); n < first; n++ {
			succeed(t, to.Append(ctx, log, n, nil))
		}
		for r, err := range from.Read(ctx, log, first) {
			succeed(t, err, to.Append(ctx, log, r.Sequence, r.Data))
		}
		ids, failure := from.Checkpoints(ctx, log)
		succeed(t, err, failure, to.Prune(ctx, log, first))
		for _, id := range ids {
			data, err := from.Checkpoint(ctx, log, id)
			succeed(t, err, to.PutCheckpoint(ctx, log, id, data))
		}
	}
	return to
}

// town is the sector of most tests.
const town = "town"

// site is a running host.
type site struct {
	*host.Host
	t      testing.TB
	config host.Config
}

// startHost starts a host, with the till unless it has a game, and closes it after the test.
func startHost(t testing.TB, config host.Config) *site {
	t.Helper()
	if config.Game == nil {
		config.Game = till(t)
	}
	if config.Store == nil {
		config.Store = store.NewMemory()
	}
	if config.Logger == nil {
		config.Logger = silent
	}
	h, err := host.Start(t.Context(), config)
	succeed(t, err)
	t.Cleanup(func() { _ = h.Close(t.Context()) }) // that context has ended, so it waits for no store
	return &site{h, t, config}
}

func openTown(t testing.TB, config host.Config) *site {
	t.Helper()
	s := startHost(t, config)
	succeed(t, s.Add(t.Context(), town, nil))
	return s
}

// crashed returns another host, on a copy of the store. It needs a bubble.
func (s *site) crashed() *site {
	s.t.Helper()
	synctest.Wait()
	config := s.config
	config.Store = copyOf(s.t, config.Store)
	return startHost(s.t, config)
}

func (s *site) restarted() *site {
	s.t.Helper()
	succeed(s.t, s.Close(s.t.Context()))
	return startHost(s.t, s.config)
}

func (s *site) try(player string, id uint64, payload any) (game.Result, error) {
	return s.Submit(s.t.Context(), town, host.Command{Player: game.Player{ID: player}, ID: id, Payload: payload})
}

func (s *site) give(player string, id uint64, payload any, want game.Status) game.Result {
	s.t.Helper()
	result, err := s.try(player, id, payload)
	if succeed(s.t, err); result.Status != want {
		s.t.Fatalf("command %d of %s is %v (%s), want %v", id, player, result.Status, result.Reason, want)
	}
	return result
}

// pay makes the payments with ids in a range, each of which must be the next of its player's.
func (s *site) pay(player string, first, last uint64) {
	s.t.Helper()
	for id := first; id <= last; id++ {
		same(s.t, "the payments before", replyOf[uint64](s.t, s.give(player, id, Pay{N: id}, game.Applied)), id-1)
	}
}

func replyOf[T any](t testing.TB, result game.Result) T {
	t.Helper()
	reply, err := game.ReplyOf[T](result)
	succeed(t, err)
	return reply
}

func (s *site) do(sector string, f func(*ecs.World) error) {
	s.t.Helper()
	succeed(s.t, s.Do(s.t.Context(), sector, f))
}

func (s *site) look(f func(*ecs.World)) {
	s.t.Helper()
	succeed(s.t, s.Do(s.t.Context(), town, func(w *ecs.World) error { f(w); return nil }))
}

func valueOf[T any](s *site, key string) (value T) {
	s.t.Helper()
	s.look(func(w *ecs.World) { e, _ := w.Lookup(key); value, _ = ecs.Of[T](w).Get(e) })
	return value
}

// accountAfter returns the account that the payments 1 to n give.
func accountAfter(n uint64) (a Account) {
	for id := range n {
		a = a.after(id + 1)
	}
	return a
}

func (s *site) state() host.SectorState {
	all := s.Sectors()
	return all[slices.IndexFunc(all, func(s host.SectorStatus) bool { return s.Name == town })].State
}

// verified checks the town's whole log, and returns its state.
func verified(t testing.TB, from store.Reader) *record.State {
	t.Helper()
	state, _, err := (&history.Log{Store: from, Sector: town}).Verify(t.Context())
	succeed(t, err)
	return state
}

// diary collects values from any goroutine.
type diary[T any] struct {
	mu      sync.Mutex
	entries []T
}

func (d *diary[T]) add(entry T) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries = append(d.entries, entry)
}

func (d *diary[T]) take() (entries []T) {
	d.mu.Lock()
	defer d.mu.Unlock()
	entries, d.entries = d.entries, nil
	return entries
}
