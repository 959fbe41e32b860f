package host_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/server/history"
)

type (
	// Cave takes two players, and closes when it is empty. One of a negative depth cannot be seeded.
	Cave struct{ Depth int }
	// Caver is a hero, who counts the alarms that they have set and heard.
	Caver struct{ Set, Heard int }
	// Gate is a resource. While it is shut no tree gets in.
	Gate struct{ Shut bool }
	// CaveOrder is a command, and the event that it emits. Its heroes are named by their keys.
	CaveOrder struct {
		Verb, To string
		Depth    int
		Heroes   []string
	}
	CaveOrdered CaveOrder
	CaveAlarm   struct{ Hero ecs.Entity }
)

func (CaveOrdered) Audience() game.Audience { return game.ServerOnly() }
func (CaveAlarm) Audience() game.Audience   { return game.ServerOnly() }

const caveEmptyFor = 20 * time.Second

func caves(t testing.TB) *game.Game {
	p := game.NewPlugin("caves", "1.0.0")
	game.DefineTrait[Caver](p, "Caver")
	game.DefineResource[Gate](p, "Gate")
	game.DefineSectorKind(p, "cave", func(w *ecs.World, c Cave) error {
		err := w.SetKey(w.Spawn(), fmt.Sprint("floor of ", game.SectorOf(w).Name()))
		if c.Depth == -2 {
			panic("the roof has fallen in")
		} else if c.Depth < 0 {
			return errors.New("it is above ground")
		}
		return err
	}, game.Capacity(2), game.CloseWhenEmpty(caveEmptyFor))
	game.AdmitTree(p, func(c *game.Check, _ ecs.Entity, _ string) error {
		if gate, _ := game.GetResource[Gate](c); gate.Shut {
			return errors.New("the gate is shut")
		}
		return nil
	})
	game.DefineCommand[CaveOrder](p, "Order")
	game.DefineEvent[CaveOrdered](p, "Ordered")
	game.Handle(p, func(c *game.Check, _ CaveOrder) ([]game.Listing[Cave], error) { return game.ListSectors[Cave](c), nil },
		func(d *game.Decision, o CaveOrder, open []game.Listing[Cave]) error {
			d.Emit(CaveOrdered(o))
			d.Reply(open)
			return nil
		})
	game.React(p, "Obey", obeyCaveOrder, game.Writes[Caver]())
	game.DefineEvent[CaveAlarm](p, "Alarm")
	game.React(p, "Hear", func(r *game.Reaction, e CaveAlarm) error {
		c, _ := game.Get[Caver](r, e.Hero)
		game.Set(r, e.Hero, Caver{c.Set, c.Heard + 1})
		return nil
	}, game.Writes[Caver]())
	return gameOf(t, p)
}

func obeyCaveOrder(r *game.Reaction, o CaveOrdered) error {
	switch o.Verb {
	case "open", "open and fail":
		o.To = game.OpenSector(r, Cave{o.Depth})
	case "close":
		game.CloseSector(r)
	case "publish":
		game.Publish(r, Cave{o.Depth})
	case "write":
		r.Send(o.To, CaveOrdered{})
	}
	for _, key := range o.Heroes {
		hero, here := r.Lookup(key)
		switch {
		case !here:
		case o.Verb == "join":
			game.JoinSector(r, hero, Cave{o.Depth})
		case o.Verb == "alarm":
			c, _ := game.Get[Caver](r, hero)
			game.Set(r, hero, Caver{c.Set + 1, c.Heard})
			r.EmitAt(r.Now().Add(5*time.Second), CaveAlarm{hero})
		default:
			r.Handoff(hero, o.To)
		}
	}
	if o.Verb == "open and fail" {
		return errors.New("on second thoughts, no")
	}
	return nil
}

func seedCavers(names ...string) func(*ecs.World) error {
	return func(w *ecs.World) (err error) {
		for _, name := range names {
			err = errors.Join(err, w.SetKey(w.Spawn(Caver{}, game.Owner{Player: name}), name))
		}
		return err
	}
}

func caverNames(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("hero", i))
	}
	return names
}

// caving is a host of that game.
type caving struct {
	*site
	orders uint64
	events *diary[game.Event]
}

func startCaving(t testing.TB, config host.Config, heroes ...string) *caving {
	t.Helper()
	events := &diary[game.Event]{}
	config.Game, config.OnEvent = caves(t), func(e host.Event) { events.add(e.Payload) }
	c := &caving{site: startHost(t, config), events: events}
	succeed(t, c.Add(t.Context(), town, seedCavers(heroes...)))
	return c
}

func (c *caving) order(sector string, o CaveOrder) (game.Result, error) {
	c.orders++
	return c.Submit(c.t.Context(), sector, host.Command{Player: game.Player{ID: c.config.Name + "boss"}, ID: c.orders, Payload: o})
}

// settled gives an order that must be applied, and settles a manual host.
func (c *caving) settled(sector string, o CaveOrder) {
	c.t.Helper()
	result, err := c.order(sector, o)
	succeed(c.t, err, c.Settle(c.t.Context()))
	same(c.t, "the result: "+result.Reason, result.Status, game.Applied)
}

func (c *caving) listed() []game.Listing[Cave] {
	c.t.Helper()
	result, err := c.order(town, CaveOrder{})
	succeed(c.t, err)
	return replyOf[[]game.Listing[Cave]](c.t, result)
}

func (c *caving) where(key string) string {
	at, _ := c.Locate(key)
	if at.InTransit {
		return ""
	}
	return at.Sector
}

func (c *caving) names() (names []string) {
	for _, s := range c.Sectors() {
		names = append(names, s.Name)
	}
	return names
}

func (c *caving) setGate(sector string, shut bool) {
	c.t.Helper()
	c.do(sector, func(w *ecs.World) error {
		ecs.ResourceOf[Gate](w).Set(Gate{shut})
		return nil
	})
}

func (c *caving) steps(n int) {
	c.t.Helper()
	for range n {
		succeed(c.t, c.Step(c.t.Context()))
	}
}

// hasOnly checks that the host and the store have some sectors, whose logs verify and whose books name no cave.
func (c *caving) hasOnly(sectors ...string) {
	c.t.Helper()
	stored, err := history.Sectors(c.t.Context(), c.config.Store)
	succeed(c.t, err)
	same(c.t, "the host's sectors", c.names(), sectors)
	same(c.t, "the store's sectors", stored, sectors)
	for _, name := range sectors {
		state, _, err := (&history.Log{Store: c.config.Store, Sector: name}).Verify(c.t.Context())
		succeed(c.t, err)
		for _, p := range state.Ledger.Under("") {
			if strings.Contains(p.Key, "cave~") || strings.HasPrefix(p.Key, "join/") {
				c.t.Errorf("the ledger of %s has %q", name, p.Key)
			}
		}
	}
}

func eventsOfType[E game.Event](events []game.Event) (found []E) {
	for _, event := range events {
		if e, is := event.(E); is {
			found = append(found, e)
		}
	}
	return found
}
