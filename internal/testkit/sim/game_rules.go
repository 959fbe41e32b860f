package sim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
)

// period is that of a ship's ticks and tocks.
const period = 1300 * time.Millisecond

func seedSector[C form[C, cargo]](w *ecs.World) (err error) {
	sector := game.SectorOf(w)
	spawn := func(key string, components ...any) ecs.Entity {
		e := w.Spawn(append(components, label{key})...)
		err = errors.Join(err, w.SetKey(e, key))
		return e
	}
	spawn(buoyOf(sector.Name()), logbook{}, position{1}, locker{map[string]int{}})
	for n, key := range shipNames[sector.Name()] {
		gun := spawn(gunOf(key))
		owner := game.Owner{Player: playerNames[n%2]}
		ship := spawn(key, hull{Gun: gun}, logbook{}, secret{key}, position{1}, owner, convert[C](cargo{Flag: key}))
		w.Report(w.SetParent(gun, ship))
		if player := steeredBy[key]; player != "" {
			w.Report(ecs.Of[game.Controller](w).Set(ship, game.Controller{Player: player}))
			w.Report(ecs.Of[course](w).Set(ship, course{}))
		}
		sector.EmitAt(sector.Now().Add(period), tick{ship, key})
		sector.EmitEvery(period, tock{gun, key})
	}
	ecs.ResourceOf[purse](w).Set(purse{Coins: startingCoins})
	sector.Emit(founded{})
	return err
}

// action is something that a command, a system or a timer has the reactors do to a ship or a buoy.
type action struct {
	Verb verb
	// To is a sector, and Amount is coins, or tenths of a second.
	To     string
	Amount int
}

type verb uint8

const (
	idle verb = iota
	sail
	pay
	launch
	setAlarm
	toggleCloak
	escort
	hail
	kick
	// reject fails a command's validation. botch does much, and then fails the transaction.
	reject
	botch
	// These two make the sector fail again and again.
	addCurse
	launchPoisoned
)

var harmlessVerbs = []verb{idle, sail, sail, sail, pay, pay, launch, launch, setAlarm, toggleCloak, escort, escort, hail, hail, kick, reject, botch}

func randomAction(random *rand.Rand) action {
	return action{pick(random, harmlessVerbs), pick(random, destinations), 1 + random.IntN(20)}
}

// cursedAction returns one that makes its sector fail, at once or by way of a timer or a drone.
func cursedAction(random *rand.Rand) action {
	return action{Verb: pick(random, []verb{addCurse, launchPoisoned, launchPoisoned}), Amount: random.IntN(len(poisons))}
}

func addCommands[C form[C, cargo]](p *game.Plugin) {
	game.Handle(p, func(c *game.Check, o order) (ecs.Entity, error) {
		if o.Action.Verb == reject {
			return 0, errors.New("no")
		}
		subject, _ := c.Lookup(o.Subject)
		return subject, nil
	}, func(d *game.Decision, o order, subject ecs.Entity) error {
		roll := d.Rand().Uint64()
		d.Emit(ordered{d.Player().ID, o.Subject, o.Serial, roll})
		d.Emit(acted{subject, o.Action})
		d.Reply(roll)
		return nil
	})
	game.React(p, "count", func(r *game.Reaction, e ordered) error {
		subject, _ := r.Lookup(e.Subject)
		update(r, subject, func(l *logbook) { l.Orders++ })
		if stored, isShip := game.Get[C](r, subject); isShip {
			c := stored.latest()
			c.Ore += orePerOrder
			game.Set(r, subject, convert[C](c))
		}
		return nil
	}, game.Writes[logbook](), game.Writes[C]())
}

func addActions[P eventForm[P, payment], A eventForm[A, alarm]](p *game.Plugin) {
	game.React(p, "act", func(r *game.Reaction, e acted) error {
		subject, a := e.Subject, e.Action
		key, _ := r.Key(subject)
		isShip := game.Has[hull](r, subject)
		switch {
		case !r.Alive(subject): // it has left since the action was asked for
		case a.Verb == sail && isShip:
			r.Handoff(subject, a.To)
		case a.Verb == pay:
			sendPayment[P](r, subject, a)
		case a.Verb == launch:
			launchDrone(r, subject, "")
		case a.Verb == launchPoisoned:
			launchDrone(r, subject, poisons[a.Amount%len(poisons)])
		case a.Verb == setAlarm:
			scheduleAlarm[A](r, subject, a.Amount, action{Verb: []verb{hail, hail, botch}[a.Amount%3]})
		case a.Verb == toggleCloak && game.Has[cloak](r, subject):
			game.Remove[cloak](r, subject)
		case a.Verb == toggleCloak && isShip:
			game.Set(r, subject, cloak{})
		case a.Verb == escort && isShip:
			escortAll(r, subject)
		case a.Verb == hail:
			owner, _ := game.Get[game.Owner](r, subject)
			at, _ := game.Get[position](r, subject)
			r.Emit(hailed{subject, key, owner.Player, game.Has[cloak](r, subject), at.X})
		case a.Verb == kick && r.PlayerID() != "":
			r.RemovePlayer(r.PlayerID(), "kicked")
		case a.Verb == addCurse && a.Amount > 0:
			scheduleAlarm[A](r, subject, a.Amount, action{Verb: addCurse})
		case a.Verb == addCurse:
			game.Set(r, subject, curse{})
		case a.Verb == botch:
			sendPayment[P](r, subject, action{To: east, Amount: 1})
			launchDrone(r, subject, "")
			r.EmitAt(r.Now(), undone{"a transaction"})
			return errors.New("botched")
		}
		return nil
	}, game.Spawns(), game.Writes[label](), game.Writes[drone](), game.Writes[ecs.ChildOf](), game.Writes[purse](), game.Writes[hull](),
		game.Writes[cloak](), game.Writes[curse](), game.Writes[escorts](), game.Reads[game.Owner](), game.Reads[position]())
}

func update[T any](r *game.Reaction, e ecs.Entity, change func(*T)) {
	value, _ := game.Get[T](r, e)
	change(&value)
	game.Set(r, e, value)
}

func addCoins(r *game.Reaction, coins int) {
	held, _ := game.GetResource[purse](r)
	held.Coins += coins
	game.SetResource(r, held)
}

// newName returns a name that is unique in the whole game.
func newName(r *game.Reaction) string {
	held, _ := game.GetResource[purse](r)
	held.Serial++
	game.SetResource(r, held)
	return fmt.Sprint(r.Sector(), "#", held.Serial)
}

func launchDrone(r *game.Reaction, parent ecs.Entity, poison string) {
	key := newName(r)
	e := r.Spawn(label{key}, drone{key, poison})
	r.SetKey(e, key)
	game.SetEdge(r, e, parent, ecs.ChildOf{})
	r.Emit(launched{key})
}

// escortAll gives a ship an edge to each of the others, and an entity field that names one.
func escortAll(r *game.Reaction, ship ecs.Entity) {
	for other := range game.All[hull](r) {
		if _, exists := game.GetEdge[escorts](r, ship, other); other != ship && !exists {
			key, _ := r.Key(other)
			game.SetEdge(r, ship, other, escorts{newName(r)})
			update(r, ship, func(h *hull) { h.Leader, h.LeaderKey = other, key })
		}
	}
}

func sendPayment[P eventForm[P, payment]](r *game.Reaction, payer ecs.Entity, a action) {
	name := newName(r)
	addCoins(r, -a.Amount)
	r.Emit(paid{name, a.Amount})
	r.Send(a.To, convert[P](payment{Name: name, Coins: int64(a.Amount), Payer: payer}))
}

// failAtTimes makes the reactors of an event that is tried again fail about one time in three.
func failAtTimes[E game.Event](r *game.Reaction, _ E) error {
	if r.Now().UnixMicro()%3 == 0 {
		return errors.New("not now")
	}
	return nil
}

func addPayments[P eventForm[P, payment]](p *game.Plugin) {
	game.React(p, "receive", func(r *game.Reaction, e P) error {
		coins := int(e.latest().Coins)
		addCoins(r, coins)
		if coins%4 == 0 {
			return errors.New("bad coin")
		}
		return nil
	}, game.Writes[purse]())
	game.React(p, "refund", func(r *game.Reaction, e game.Bounced) error {
		event, err := e.Event(r.Game())
		if err != nil {
			return err
		}
		sent := event.(P).latest()
		addCoins(r, int(sent.Coins))
		r.Emit(refunded{sent.Name})
		return failAtTimes(r, e)
	}, game.Writes[purse]())
}

func scheduleAlarm[A eventForm[A, alarm]](r *game.Reaction, subject ecs.Entity, tenths int, then action) {
	name := newName(r)
	r.EmitAt(r.Now().Add(time.Duration(tenths)*time.Second/10), convert[A](alarm{Name: name, Subject: subject, Action: then}))
	r.Emit(alarmSet{name, subject})
}

func addTimers[A eventForm[A, alarm]](p *game.Plugin) {
	game.React(p, "tick", func(r *game.Reaction, e tick) error {
		update(r, e.Ship, func(l *logbook) {
			l.Ticks++
			r.Cancel(l.Watchdog)
			l.Watchdog = r.EmitAt(r.Now().Add(period*3/2), bark{e.Key})
		})
		r.EmitAt(r.Now().Add(period), e)
		return nil
	}, game.Writes[logbook]())
	game.React(p, "tock", func(r *game.Reaction, e tock) error {
		update(r, game.Parent(r, e.Gun), func(l *logbook) { l.Tocks++ })
		return nil
	}, game.Writes[logbook](), game.Reads[ecs.ChildOf]())
	game.React(p, "ring", func(r *game.Reaction, e A) error {
		a := e.latest()
		key, _ := r.Key(a.Subject)
		r.Emit(rang{a.Name, key})
		r.Emit(acted{a.Subject, a.Action})
		return nil
	})
	// The parcel lacks a timer that is set for a tree in transit, so that has to follow by itself.
	game.React(p, "farewell", func(r *game.Reaction, e game.Departed) error {
		scheduleAlarm[A](r, e.Root, 15, action{Verb: hail})
		return nil
	}, game.Writes[purse]())
}

func addAdmission(p *game.Plugin) {
	game.AdmitTree(p, func(c *game.Check, _ ecs.Entity, _ string) error {
		if c.Sector() == shut {
			return errors.New("keep out")
		}
		return nil
	})
	game.AdmitPlayer(p, func(c *game.Check) error {
		if c.Sector() == club && !c.Player().Is(admin) {
			return errors.New("members only")
		}
		return nil
	})
	game.React(p, "welcome", failAtTimes[game.Arrived])
}
