//go:build linux

package clustertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/testkit/natstest"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/jetstream"
)

// TestAvatarsAndInstances kills a host while instances open and close, and avatars are parked and erased. It has two
// hosts and one server. With -whole it has three of each, and kills and replaces a host three times.
func TestAvatarsAndInstances(t *testing.T) {
	t.Parallel()
	q, hosts, kills := &questRig{t: t}, 2, 1
	if *whole {
		servers := startServers(t)
		q.settings, hosts, kills = hostSettings{URL: strings.Join(servers.urls, ","), Password: servers.password}, 3, 3
	} else {
		q.settings.URL = natstest.Single(t)
	}
	stored, err := jetstream.Open(t.Context(), q.settings.URL, jetstream.Connection(login(q.settings.Password)), jetstream.LeaseTime(*leaseTime))
	succeed(t, err)
	t.Cleanup(func() { succeed(t, stored.Close()) })
	for range hosts {
		q.startHost()
	}
	everything := []string{sawEntry, sawClosing, sawParking, sawReturn, sawTip, sawErasure}
	for range kills {
		q.awaitSeen(everything...)
		victim := q.awaitSeen(sawEntry) // so it has an instance with a tree in it
		victim.kill()
		q.running = slices.DeleteFunc(q.running, func(c *child) bool { return c == victim })
		if *whole {
			q.startHost()
		}
	}
	if *whole {
		q.awaitSeen(everything...)
	}
	for _, h := range q.running {
		succeed(t, h.process.Signal(syscall.SIGUSR1))
	}
	await(t, "the game to come to rest", func() error {
		found, err := readQuest(t.Context(), stored)
		return errors.Join(err, found.audit())
	})
	// Only a game that has stopped is read at one moment.
	for _, h := range q.running {
		h.terminate(t)
	}
	found, err := readQuest(t.Context(), stored)
	succeed(t, err, found.audit())
	rejectQuestForgeries(t, found)
}

type questRig struct {
	t        *testing.T
	settings hostSettings
	started  int
	running  []*child
}

func (q *questRig) startHost() {
	q.started++
	q.settings.Name = fmt.Sprint("host-", q.started)
	settings, err := json.Marshal(q.settings)
	succeed(q.t, err)
	h := startChild(q.t, q.settings.Name, questVariable+"="+string(settings))
	h.awaitReady(q.t)
	q.running = append(q.running, h)
}

// awaitSeen waits until the hosts have seen each of some things anew, and returns one that has seen the last of them.
func (q *questRig) awaitSeen(things ...string) (witness *child) {
	read := map[*child]int{}
	for _, h := range q.running {
		read[h] = len(h.said())
	}
	for _, thing := range things {
		await(q.t, "a host to see that "+thing, func() error {
			for _, h := range q.running {
				if slices.ContainsFunc(h.said()[read[h]:], func(r report) bool { return r.Saw == thing }) {
					witness = h
					return nil
				}
			}
			return errors.New("none has")
		})
	}
	return witness
}

// questEvidence is what the store holds of the quest.
type questEvidence struct {
	// places has where each purse is, by its name.
	places map[string][]string
	coins  int
	// instances has those that have a log, or that the books of a sector name.
	instances []string
}

const parked = "parked"

func readQuest(ctx context.Context, from store.Reader) (questEvidence, error) {
	e, holdings := questEvidence{places: map[string][]string{}}, map[string]history.Holdings{}
	names, err := history.Sectors(ctx, from)
	for _, name := range names {
		log := &history.Log{Store: from, Sector: name}
		state, failure := log.Latest(ctx)
		if failure != nil {
			return e, failure
		}
		holdings[name], failure = log.Holdings(ctx, state)
		err = errors.Join(err, failure, e.count(name, state.World))
		e.instances = slices.AppendSeq(slices.AppendSeq(append(e.instances, name), maps.Keys(holdings[name].Out)), maps.Keys(holdings[name].In))
	}
	e.instances = slices.DeleteFunc(e.instances, func(name string) bool { return !isInstance(name) })
	census, failure := history.TakeCensus(&change.TypeCache{}, holdings)
	for _, tree := range census.InTransit {
		err = errors.Join(err, e.count("transit", tree.Original.Change))
	}
	for _, tree := range census.Parked {
		err = errors.Join(err, e.count(parked, tree.Original.Change))
	}
	return e, errors.Join(err, failure)
}

// count adds the purses and the bank of a world or a tree.
func (e *questEvidence) count(place string, world *change.Change) (err error) {
	for _, column := range world.Columns {
		if column.Type.Name != "quest.Purse" && column.Type.Name != "quest.Bank" {
			continue
		}
		column.Rows(func(_ uint32, row change.Row) {
			var held purse
			err = errors.Join(err, json.Unmarshal(record.Value{Type: column.Type, Data: row.Values}.JSON(), &held))
			e.coins += held.Coins
			if held.Name != "" {
				e.places[held.Name] = append(e.places[held.Name], place)
			}
		})
	}
	return err
}

// audit is for a game at rest.
func (e questEvidence) audit() error {
	var f findings
	keys := slices.Clone(mules)
	for _, player := range slices.Concat(heroes, []string{sleeper}) {
		keys = append(keys, heroKey+player)
	}
	for _, key := range keys {
		f.expect(len(e.places[key]) == 1, "a tree is not in one place: %s is in %v", key, e.places[key])
		f.expect(slices.Equal(e.places[key], e.places[key+packName]), "a tree is not whole: %s has its pack in %v", key, e.places[key+packName])
	}
	f.expect(slices.Equal(e.places[heroKey+sleeper], []string{parked}), "an absent player is not parked")
	f.expect(e.places[heroKey+outcast] == nil && e.places[heroKey+outcast+packName] == nil, "an erased player has an avatar")
	want := (len(heroes) + len(mules)) * startingCoins
	f.expect(e.coins == want, "there are %d coins, and not %d", e.coins, want)
	f.expect(len(e.instances) == 0, "instances have left something: %v", e.instances)
	return errors.Join(f...)
}

func rejectQuestForgeries(t *testing.T, sound questEvidence) {
	for want, forge := range map[string]func(*questEvidence){
		"not in one place": func(e *questEvidence) { e.places[heroKey+heroes[0]] = []string{town, parked} },
		"not whole":        func(e *questEvidence) { delete(e.places, mules[0]+packName) },
		"is not parked":    func(e *questEvidence) { e.places[heroKey+sleeper] = []string{town} },
		"has an avatar":    func(e *questEvidence) { e.places[heroKey+outcast] = []string{parked} },
		"coins, and not":   func(e *questEvidence) { e.coins++ },
		"left something":   func(e *questEvidence) { e.instances = []string{"match~1"} },
	} {
		e := sound
		e.places = maps.Clone(e.places)
		forge(&e)
		if err := e.audit(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the audit does not say %q, but: %v", want, err)
		}
	}
}
