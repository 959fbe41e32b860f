package sim

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/sector"
)

// directory is where the quest's hosts believe that keys are. It hears of each sector late, and by itself.
type directory struct {
	// sent counts the pieces of news.
	sent    int
	sectors map[string]keyNews
}

type keyNews struct {
	number int
	keys   map[string]sector.Place
}

func (q *quest) loaded(r *runner, _ *dump) { q.announceKeys(r.name, r.keys) }

func (q *quest) delivering(r *runner, b *batch) {
	if len(b.Keys) > 0 && q.cluster.holder(r.name) == r {
		q.announceKeys(r.name, r.keys)
	}
}

func (q *quest) announceKeys(name string, keys map[string]sector.Place) {
	d := &q.directory
	d.sent++
	news, delay := keyNews{d.sent, maps.Clone(keys)}, 50*time.Millisecond
	if q.strikes(lateMail, 4) {
		delay = 2 * time.Second
	}
	q.after(q.upTo(delay), func() {
		if d.sectors[name].number < news.number {
			d.sectors[name] = news
		}
	})
}

// Locate implements sector.Peers.
func (q *quest) Locate(key, except string) (at string, unsure bool) {
	for _, name := range slices.Sorted(maps.Keys(q.directory.sectors)) {
		switch place := q.directory.sectors[name].keys[key]; {
		case name == except:
		case place == sector.Here:
			return name, false
		case place == sector.InTransit:
			at = name
		}
	}
	return at, at == "" && q.cluster.holder(town) == nil
}

// CheckExists implements sector.Peers.
func (q *quest) CheckExists(name string) error {
	if q.cluster.newest.server.Family(name) != nil {
		return nil
	}
	return checkListed(q.sectors(), name)
}
