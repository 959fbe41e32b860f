//go:build linux

package clustertest

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store/jetstream"
)

// What the hosts of the quest report that they have seen.
const (
	sawEntry   = "a tree enters an instance"
	sawClosing = "an instance closes"
	sawParking = "an avatar is parked"
	sawReturn  = "an avatar returns"
	sawTip     = "a tip arrives"
	sawErasure = "a player is erased"
)

func isInstance(sector string) bool { return strings.Contains(sector, "~") }

func reportQuestEvent(e host.Event) {
	switch v := e.Payload.(type) {
	case game.Arrived:
		if game.Parking(v.From) {
			say(report{Saw: sawReturn})
		} else if isInstance(e.Sector) {
			say(report{Saw: sawEntry})
		}
	case game.Completed:
		if game.Parking(v.To) {
			say(report{Saw: sawParking})
		}
	case game.Closing:
		say(report{Saw: sawClosing})
	case tip:
		say(report{Saw: sawTip})
	}
}

// runQuestHost is a server of the quest and its players, until SIGTERM. SIGUSR1 brings the game to rest.
func runQuestHost(encoded string) error {
	var settings hostSettings
	if err := json.Unmarshal([]byte(encoded), &settings); err != nil {
		return err
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGUSR1)
	ctx := context.Background()
	g, err := questGame()
	if err != nil {
		return err
	}
	cluster, err := jetstream.Open(ctx, settings.URL, jetstream.Connection(login(settings.Password)))
	if err != nil {
		return err
	}
	h, err := host.Start(ctx, host.Config{
		Game: g, Store: cluster, Name: settings.Name, Interval: time.Second / 10, CheckpointEvery: 2 * time.Second, OnEvent: reportQuestEvent,
	})
	if err == nil {
		err = h.Add(ctx, town, seedTown)
	}
	if err != nil {
		return err
	}
	say(report{Ready: settings.Name})
	players := questPlayers{Host: h, tabs: map[string]func(){}}
	for pace := time.Tick(100 * time.Millisecond); err == nil; {
		select {
		case <-pace:
			err = players.play()
		case s := <-signals:
			if s == syscall.SIGTERM {
				return errors.Join(h.Close(ctx), cluster.Close())
			}
			players.resting, players.mustErase = true, true
		}
	}
	return err
}

// questPlayers has a tab of each player on one host. They come and go by the wall clock, and so on all hosts at once.
type questPlayers struct {
	*host.Host
	// tabs has the function that closes each that is open.
	tabs               map[string]func()
	resting, mustErase bool
}

func (q *questPlayers) play() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	const period, stay = 4000, 1700
	keys := slices.Clone(mules)
	for n, player := range slices.Concat(heroes, []string{sleeper, outcast}) {
		present := (time.Now().UnixMilli()+int64(n)*700)%period < stay
		if q.resting {
			present = n < len(heroes)
		}
		if err := q.attend(player, present); err != nil {
			return err
		}
		keys = append(keys, heroKey+player)
	}
	_, outcastIsOut := q.Locate(heroKey + outcast)
	if q.mustErase || outcastIsOut && (q.resting || rand.IntN(10) == 0) {
		q.mustErase = q.ErasePlayer(ctx, outcast) != nil // her home may be between hosts
		if !q.mustErase {
			say(report{Saw: sawErasure})
		}
	}
	if !q.resting {
		q.giveErrand(ctx, keys[rand.IntN(len(keys))])
	}
	return nil
}

func (q *questPlayers) attend(player string, present bool) (err error) {
	switch leave := q.tabs[player]; {
	case present && leave == nil:
		q.tabs[player], err = q.Attend(player)
	case !present && leave != nil:
		leave()
		delete(q.tabs, player)
	}
	return err
}

func (q *questPlayers) giveErrand(ctx context.Context, key string) {
	at, found := q.Locate(key)
	if !found {
		return
	}
	e := errand{Deed: rand.IntN(deeds), To: heroKey + heroes[rand.IntN(len(heroes))]}
	if e.Deed == closeInstance && !isInstance(at.Sector) {
		e.Deed = giveTip
	}
	// It fails if the sector is another host's, or has closed.
	_ = q.Do(ctx, at.Sector, func(w *ecs.World) error {
		if root, here := w.Lookup(key); here {
			e.Root = root
			game.SectorOf(w).Emit(e)
		}
		return nil
	})
}
