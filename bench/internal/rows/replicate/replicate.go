// Package replicate has the rows that measure frames. They drive the internal planner that a host uses,
// since the baseline has no sockets either.
package replicate

import (
	"errors"
	"reflect"
	"slices"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// trooper is the replicated component. colyseus/baseline.mjs has the same fields.
type trooper struct {
	X, Y, Z float32
	Health  uint16
}

// squad is the parent of a hundredth of the troopers. Each player sees ten squads.
type squad struct{ Number int }

const squads = 100

// TrooperCount is 10,000 at full size, and always a multiple of the squads.
func TrooperCount(size int) int { return max(1, size/10/squads) * squads }

// A watchedWorld is a world of troopers, with a frame planner and its viewers.
type watchedWorld struct {
	world    *ecs.World
	planner  *replicator.Planner
	viewers  []*replicator.Viewer
	troopers []ecs.Entity
	// mirror is the first viewer's troopers, by index, as its frames have left them.
	mirror   map[uint32][]byte
	manifest []*protocol.Type
	failure  error // the planner's last
}

func newWatchedWorld(size, players int) *watchedWorld {
	p := game.NewPlugin("bench", "1.0.0")
	game.DefineComponent[trooper](p, "Trooper", game.Replicated())
	game.DefineComponent[squad](p, "Squad")
	if players > 1 {
		game.Restrict[squad](p, game.Where(func(c *game.Check, e ecs.Entity) bool {
			s, _ := game.Get[squad](c, e)
			return (s.Number-int(c.Player().ID[0])+squads)%squads < 10
		}))
	}
	w := &watchedWorld{world: ecs.NewWorld(), mirror: map[uint32][]byte{}}
	engine := rules.Open(must.Get(game.New(p))).Install((*core.World)(w.world), "field")
	count := TrooperCount(size)
	for n := range squads {
		parent := w.world.Spawn(squad{n})
		for i := n * count / squads; i < (n+1)*count/squads; i++ {
			w.troopers = append(w.troopers, w.world.Spawn(trooper{float32(i), float32(2 * i), 3, uint16(i % 1000)}))
			must.Do(w.world.SetParent(w.troopers[i], parent))
		}
	}
	w.planner = replicator.New(engine, func(err error) { w.failure = err })
	w.manifest = engine.Game.Manifest
	for n := range players {
		w.viewers = append(w.viewers, &replicator.Viewer{})
		w.viewers[n].SetPlayer(game.Player{ID: string(rune(n))})
	}
	w.applyFrame(w.plan())
	return w
}

// plan plans a frame for everyone, and returns the first viewer's.
//
//go:noinline
func (w *watchedWorld) plan() (head, body []byte) {
	w.planner.Advance()
	for _, v := range slices.Backward(w.viewers) {
		head, body = w.planner.Frame(v)
	}
	return head, body
}

// applyFrame applies a frame to the mirror, and returns the checksum of that.
func (w *watchedWorld) applyFrame(head, body []byte) (sum trial.Checksum) {
	must.Do(w.failure)
	r := wire.NewReader(slices.Concat(head, body))
	r.Byte() // says that it is a frame
	frame := protocol.ReadFrame(r, w.manifest)
	must.Do(r.End())
	var troopers *protocol.Type
	lost := len(frame.Gone)
	for _, section := range frame.Sections {
		troopers = section.Type
		lost += len(section.Lost)
		for _, row := range section.Rows {
			patch := wire.NewReader(row.Data)
			w.mirror[row.Index] = troopers.ApplyPatch(nil, w.mirror[row.Index], patch)
			must.Do(patch.Err())
		}
	}
	if troopers == nil || lost > 0 {
		must.Do(errors.New("the frame has no troopers, or has lost some"))
		return
	}
	decoder := must.Get(codec.NewDecoder(troopers.Schema, reflect.TypeFor[trooper]()))
	for _, row := range w.mirror {
		var t trooper
		decoder.Read(wire.NewReader(row), mem.PtrOf(&t))
		sum += trial.Checksum(4*float64(t.X)+8*float64(t.Y)+float64(t.Z)) + trial.Checksum(t.Health)
	}
	return sum
}

// Bytes moves another tenth of the troopers in each round, and takes the frame's size for the cost.
func Bytes(size int) trial.Round {
	w := newWatchedWorld(size, 1)
	troopers, rounds := ecs.Of[trooper](w.world), 0
	return func(s *trial.Sample) {
		for i := rounds % 10; i < len(w.troopers); i += 10 {
			t := troopers.Mut(w.troopers[i])
			t.X, t.Y = t.X+0.25, t.Y+0.5
		}
		rounds++
		head, body := w.plan()
		s.Cost = float64(len(head) + len(body))
		s.Sum = w.applyFrame(head, body)
	}
}

// Fanout times the writes too, on both sides, since that is where changes are found.
func Fanout(size int) trial.Round {
	w := newWatchedWorld(size, 100)
	troopers := ecs.NewQuery1[trooper](w.world)
	return func(s *trial.Sample) {
		var head, body []byte
		s.Time(func() {
			for _, row := range troopers.All() {
				t := row.Get()
				t.X, t.Y = t.X+0.25, t.Y+0.5
			}
			head, body = w.plan()
		})
		s.Sum = w.applyFrame(head, body)
	}
}
