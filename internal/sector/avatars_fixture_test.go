package sector_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/home"
)

// This file drives some sectors and their homes, with a store, a directory and a network that misbehave.

type (
	// Champion is on the root of an avatar. Life tells it from the player's others.
	Champion struct {
		Player string
		Life   uint64
		Coins  int
	}
	Satchel struct{}

	Born struct {
		Player string
		Life   uint64
	}
	Slain struct{ Champion ecs.Entity }
	Died  Born
	// Posted sends a coin to a player's avatar: by its key, or to an entity. Tip is the message, and Tipped its effect.
	Posted struct {
		Tip
		To ecs.Entity
	}
	Tip struct {
		Coin   int
		Player string
	}
	Tipped struct {
		Tip
		To Champion
	}
	Refunded Tip
	// Winding sets the timer Chime, and Wound tells of that.
	Winding Chime
	Wound   struct {
		Number int
		Life   uint64
	}
	Chime struct {
		Wound
		Champion ecs.Entity
	}
	Chimed struct {
		Wound
		On uint64
	}
)

func (Born) Audience() game.Audience     { return game.ServerOnly() }
func (Slain) Audience() game.Audience    { return game.ServerOnly() }
func (Died) Audience() game.Audience     { return game.ServerOnly() }
func (Tip) Audience() game.Audience      { return game.ServerOnly() }
func (Refunded) Audience() game.Audience { return game.ServerOnly() }
func (Wound) Audience() game.Audience    { return game.ServerOnly() }

const (
	realmStep     = 100 * time.Millisecond
	realmParkTime = 800 * time.Millisecond
)

var lands = []string{"a", "b", "c"}

// newChampionsGame returns the game of a realm. Its sectors refuse trees, and its reactors fail, when the realm says so.
func newChampionsGame(r *realm) *rules.Game {
	p := game.NewPlugin("realm", "1.0.0")
	game.DefineComponent[Champion](p, "Champion")
	game.DefineComponent[Satchel](p, "Satchel")
	game.DefineEvent[Born](p, "Born")
	game.DefineEvent[Slain](p, "Slain")
	game.DefineEvent[Died](p, "Died")
	game.DefineEvent[Posted](p, "Posted")
	game.DefineEvent[Tip](p, "Tip")
	game.DefineEvent[Tipped](p, "Tipped")
	game.DefineEvent[Refunded](p, "Refunded")
	game.DefineEvent[Wound](p, "Wound")
	game.DefineEvent[Winding](p, "Winding")
	game.DefineEvent[Chime](p, "Chime")
	game.DefineEvent[Chimed](p, "Chimed")
	game.Avatar(p, "a", func(x *game.Reaction, player string) (ecs.Entity, error) {
		life := r.random.Uint64()
		root := x.Spawn(Champion{Player: player, Life: life})
		game.SetEdge(x, x.Spawn(Satchel{}), root, ecs.ChildOf{})
		x.Emit(Born{player, life})
		return root, r.whim()
	}, game.ParkAfter(realmParkTime), game.Writes[Champion](), game.Writes[Satchel](), game.Writes[ecs.ChildOf]())
	game.AdmitTree(p, func(*game.Check, ecs.Entity, string) error { return r.whim() })
	game.React(p, "slay", func(x *game.Reaction, e Slain) error {
		c, _ := game.Get[Champion](x, e.Champion)
		x.Emit(Died{c.Player, c.Life})
		x.Destroy(e.Champion)
		return nil
	}, game.Reads[Champion](), game.Destroys())
	game.React(p, "post", func(x *game.Reaction, e Posted) error {
		if e.To != 0 {
			x.SendToEntity(e.To, e.Tip)
		} else {
			x.SendTo("avatar/"+e.Player, e.Tip)
		}
		return nil
	})
	game.React(p, "tip", func(x *game.Reaction, e Tip) error {
		c, _ := game.Get[Champion](x, x.Addressee())
		c.Coins++
		game.Set(x, x.Addressee(), c)
		x.Emit(Tipped{e, c})
		return r.whim()
	}, game.Writes[Champion]())
	game.React(p, "refund", func(x *game.Reaction, e game.Bounced) error {
		tip, err := e.Event(x.Game())
		if err == nil {
			x.Emit(Refunded(tip.(Tip)))
		}
		return err
	})
	game.React(p, "wind", func(x *game.Reaction, e Winding) error {
		x.EmitAt(x.Now().Add(time.Duration(e.Number%30)*realmStep), Chime(e))
		x.Emit(e.Wound)
		return nil
	})
	game.React(p, "chime", func(x *game.Reaction, e Chime) error {
		c, _ := game.Get[Champion](x, e.Champion)
		x.Emit(Chimed{e.Wound, c.Life})
		return nil
	}, game.Reads[Champion]())
	game.React(p, "restless", func(x *game.Reaction, e game.Arrived) error {
		if r.restless {
			x.Handoff(e.Root, lands[(slices.Index(lands, x.Sector())+1)%len(lands)])
		}
		return nil
	})
	g, err := game.New(p)
	r.must(err)
	return rules.Open(g)
}

// realmFaults is how often things go wrong, and what a driver may be made to get wrong.
type realmFaults struct {
	lose, repeat, delay, crash, whim float64
	// The deliberate breaks.
	mailEarly, skipPuts, skipDeletes, homesForget bool
}

type realm struct {
	*driver // as a monitor
	realmFaults
	random   *rand.Rand
	game     *rules.Game
	steps    int
	restless bool

	sectors map[string]*province
	mail    []delayedMail
	present map[string]bool
	// durable is given each event once its record is.
	durable func(event any)
	// failure is the first error of a machine.
	failure error
}

type delayedMail struct {
	handoff.Message
	at int
}

// province is a sector with its part of the store and of the directory.
type province struct {
	config  *sector.Config
	machine *sector.Machine
	log     [][]byte
	blobs   map[string][]byte
	// unwritten has the batches that a crash would lose. keys is what the directory knows, and news what it has yet to hear.
	unwritten []sector.Batch
	keys      map[string]sector.Place
	news      []map[string]sector.Place
}

func newRealm(t *testing.T, seed uint64) *realm {
	r := &realm{driver: &driver{t: t, now: sector.Time{Game: time.Unix(100, 0).UTC()}}, random: rand.New(rand.NewPCG(seed, 21))}
	r.sectors, r.present, r.durable = map[string]*province{}, map[string]bool{}, func(any) {}
	r.game = newChampionsGame(r)
	for _, name := range lands {
		r.sector(name)
	}
	return r
}

func (r *realm) chance(p float64) bool { return r.random.Float64() < p }

func (r *realm) whim() error {
	if r.chance(r.realmFaults.whim) {
		return errors.New("not today")
	}
	return nil
}

func (r *realm) names() []string { return slices.Sorted(maps.Keys(r.sectors)) }

func (r *realm) Locate(key, except string) (found string, unsure bool) {
	for _, name := range lands {
		if at := r.sectors[name].keys[key]; name != except && (at == sector.Here || at == sector.InTransit && found == "") {
			found = name
		}
	}
	return found, false
}

func (r *realm) sector(name string) *province {
	if p := r.sectors[name]; p != nil {
		return p
	}
	p := &province{blobs: map[string][]byte{}, keys: map[string]sector.Place{}}
	p.config = &sector.Config{
		Name: name, Game: r.game, Memory: &sector.Memory{}, Peers: r, Monitor: r, Entropy: rand.NewChaCha8([32]byte{}), ListEvents: true,
		Limits: sector.Limits{Interval: realmStep, HandoffTimeout: 5 * time.Second, KeepResults: 10}, Sectors: r.names, ReadBlob: p.readBlob,
	}
	var err error
	p.machine, err = sector.Seed(p.config, r.now, nil, nil)
	r.must(err)
	r.sectors[name] = p
	r.give(p, sector.Start{})
	r.give(p, sector.Seal{})
	r.write(p, 1)
	return p
}

func (p *province) readBlob(name string) ([]byte, error) {
	if blob := p.blobs[name]; blob != nil {
		return blob, nil
	}
	return nil, errors.New("no such blob")
}

func (r *realm) give(p *province, input sector.Input) {
	if err := p.machine.Step(r.now, input); err != nil && r.failure == nil {
		r.failure = fmt.Errorf("sector %s: %w", p.config.Name, err)
	}
	for _, b := range p.machine.TakeBatches() {
		if r.mailEarly {
			r.send(b.Mail)
		}
		p.unwritten = append(p.unwritten, b)
	}
}

func (r *realm) edit(name string, f func(w *ecs.World, s game.Sector)) {
	r.give(r.sector(name), &sector.Edit{Func: func(w *ecs.World) error {
		f(w, game.SectorOf(w))
		return nil
	}})
}

func (r *realm) send(mail []handoff.Message) {
	for _, m := range mail {
		for again := !r.chance(r.lose); again; again = r.chance(r.repeat) {
			at := r.steps + 1
			if r.chance(r.delay) {
				at += r.random.IntN(60)
			}
			r.mail = append(r.mail, delayedMail{m, at})
		}
	}
}

// write makes some batches durable. It may crash between a record and any of its blobs.
func (r *realm) write(p *province, count int) {
	for _, b := range p.unwritten[:count] {
		if b.Record != nil {
			p.log = append(p.log, b.Record)
		}
		p.news = append(p.news, b.Keys)
		for _, tx := range b.Transactions {
			for _, e := range tx.Emitted {
				event, err := r.game.Payload(e.Value)
				r.must(err)
				r.durable(event)
			}
		}
		for _, w := range b.Blobs {
			switch {
			case r.chance(10 * r.crash):
				r.reload(p)
				return
			case w.Data == nil && !r.skipDeletes:
				delete(p.blobs, w.Name)
			case w.Data != nil && !r.skipPuts:
				p.blobs[w.Name] = w.Data
			}
		}
		r.send(b.Mail)
		for _, removal := range b.Removals {
			delete(r.present, removal.Player)
		}
		r.give(p, sector.Durable(b.Sequence))
	}
	p.unwritten = p.unwritten[count:]
}

func (r *realm) stateOf(p *province) *record.State {
	var types change.TypeCache
	var table record.Table
	state, world := &record.State{Ledger: &record.Ledger{}}, change.NewState(&change.Change{})
	for _, data := range p.log {
		rec, err := record.Decode(&types, &table, data)
		r.must(err)
		for _, entry := range rec.Entries {
			r.must(world.Apply(entry.Change))
			state.Ledger.Apply(entry.Postings)
		}
		state.Advance(rec)
	}
	var err error
	state.World, err = world.Whole()
	r.must(err)
	return state
}

func (r *realm) reload(p *province) {
	state := r.stateOf(p)
	if r.homesForget {
		entries, _ := home.ReadEntries(state.Ledger)
		for player := range entries {
			(&home.Entry{}).Store(state.Ledger, player)
		}
	}
	p.config.Memory, p.unwritten = &sector.Memory{}, nil
	var err error
	p.machine, _, err = sector.Load(p.config, state, r.now)
	r.must(err)
	r.give(p, sector.Start{})
}

// run lets some steps of time pass.
func (r *realm) run(steps int) {
	for range steps {
		r.steps++
		r.now.Game = r.now.Game.Add(realmStep)
		if r.steps%2 == 0 {
			r.send(sector.Presence(slices.Sorted(maps.Keys(r.present))...))
		}
		mail := r.mail
		r.mail = nil
		for _, m := range mail {
			if m.at > r.steps {
				r.mail = append(r.mail, m)
			} else {
				r.give(r.sector(m.To), (*sector.Mail)(&m.Message))
			}
		}
		for _, name := range r.names() {
			r.turn(r.sectors[name])
		}
	}
}

func (r *realm) turn(p *province) {
	if due := p.machine.NextDue(); !due.IsZero() && !due.After(r.now.Game) {
		r.give(p, &sector.FireTimers{})
		r.give(p, sector.Maintain{})
	}
	r.give(p, sector.Seal{})
	if r.chance(r.crash) {
		r.write(p, r.random.IntN(len(p.unwritten)+1))
		r.reload(p)
	} else if !r.chance(r.delay) {
		r.write(p, len(p.unwritten))
	}
	if !r.chance(4 * r.delay) {
		for _, keys := range p.news {
			maps.Copy(p.keys, keys)
		}
		p.news = nil
	}
}

// champions returns those that are in a sector's world.
func (r *realm) champions(name string) (all map[ecs.Entity]Champion) {
	all = map[ecs.Entity]Champion{}
	w := (*ecs.World)(r.sectors[name].machine.Engine().World)
	for _, keyed := range r.sectors[name].machine.Engine().World.CopyKeys() {
		e, _ := w.Lookup(keyed.Key)
		all[e], _ = ecs.Of[Champion](w).Get(e)
	}
	return all
}

// parked returns the chains in the homes' stored books.
func (r *realm) parked() (chains [][]home.Link, err error) {
	for _, name := range r.names() {
		p := r.sectors[name]
		vault, failure := home.OpenVault(r.stateOf(p).Ledger, &change.TypeCache{}, p.readBlob)
		r.must(failure)
		err = errors.Join(err, vault.Audit(slices.Collect(maps.Keys(p.blobs)), func(chain []home.Link) { chains = append(chains, chain) }))
	}
	return chains, err
}
