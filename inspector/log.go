package inspector

import (
	"context"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
)

const (
	// maxEntries is how many events, and how many handoffs, are kept of a sector.
	maxEntries = 200
	// maxCatchUp is how many events one request looks through for handoffs.
	maxCatchUp = 5000
	// maxLogs is how many sectors' logs are kept.
	maxLogs = 64
)

type eventEntry struct {
	Number  uint64 `json:"number"`
	Time    string `json:"time"`
	Player  string `json:"player,omitempty"`
	Name    string `json:"name"`
	Payload value  `json:"payload"`
	// Audience says in words who may hear of it.
	Audience string `json:"audience"`
}

type handoffEntry struct {
	Number uint64 `json:"number"`
	Time   string `json:"time"`
	Step   string `json:"step"`
	Root   string `json:"root,omitempty"`
	// Peer is the other sector: the source if Incoming is set, and otherwise the destination.
	Peer     string `json:"peer"`
	Incoming bool   `json:"incoming"`
	Reason   string `json:"reason,omitempty"`
}

// sectorLog is the end of a sector's log, oldest first. Its slices are replaced, never written.
type sectorLog struct {
	Events   []eventEntry   `json:"events"`
	Handoffs []handoffEntry `json:"handoffs"`
	// Every event numbered from Since to Last has been looked at.
	Since uint64 `json:"since"`
	Last  uint64 `json:"last"`
}

// logs remembers what has been read, so that a request reads only what is new, and entries stay
// on the page after they have been pruned from the store.
type logs struct {
	mu       sync.Mutex
	bySector map[string]sectorLog
	order    []string // least recently read first
}

func (l *logs) get(sector string) sectorLog {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.bySector[sector]
}

func (l *logs) put(sector string, log sectorLog) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if log.Last >= l.bySector[sector].Last {
		l.bySector[sector] = log
	}
	l.order = append(slices.DeleteFunc(l.order, func(s string) bool { return s == sector }), sector)
	if len(l.order) > maxLogs {
		delete(l.bySector, l.order[0])
		l.order = l.order[1:]
	}
}

func (in *inspector) log(ctx context.Context, params url.Values) (*sectorLog, error) {
	sector := params.Get("sector")
	log := in.logs.get(sector)
	events, err := in.host.Recent(ctx, sector, log.Last, maxCatchUp)
	if err != nil {
		return nil, err
	}
	log.Events, log.Handoffs = append([]eventEntry{}, log.Events...), append([]handoffEntry{}, log.Handoffs...)
	for i, e := range events {
		if log.Last == 0 || e.Number != log.Last+1 {
			log.Since, log.Events = e.Number, log.Events[:0]
		}
		log.Last = e.Number
		if len(events)-i <= maxEntries {
			log.Events = append(log.Events, eventOf(e))
		}
		if step, ok := handoffOf(e); ok {
			log.Handoffs = append(log.Handoffs, step)
		}
	}
	log.Events, log.Handoffs = newest(log.Events), newest(log.Handoffs)
	in.logs.put(sector, log)
	return &log, nil
}

func newest[T any](entries []T) []T { return slices.Clone(entries[max(0, len(entries)-maxEntries):]) }

func eventOf(e host.Event) eventEntry {
	entry := eventEntry{e.Number, e.Time.Format(time.RFC3339Nano), printable(e.Player, maxLabel), e.Name, note("the game cannot read it"), audienceOf(e.Audience)}
	if e.Payload != nil {
		entry.Payload = newPrinter(maxSmallParts).print(reflect.ValueOf(e.Payload), 0)
	}
	return entry
}

func audienceOf(a game.Audience) string {
	if a.Everyone {
		return "everyone"
	}
	var parts []string
	if a.WhoSees != 0 {
		parts = append(parts, "whoever sees "+a.WhoSees.String())
	}
	for _, role := range a.Roles {
		parts = append(parts, "the role "+role)
	}
	parts = append(parts, a.Players...)
	if len(parts) == 0 {
		return "the server only"
	}
	return printable(strings.Join(parts, ", "), maxString)
}

func handoffOf(e host.Event) (h handoffEntry, ok bool) {
	switch p := e.Payload.(type) {
	case game.Departed:
		h = handoffEntry{Step: "departed", Root: p.Root.String(), Peer: p.To}
	case game.Completed:
		h = handoffEntry{Step: "completed", Root: p.Root.String(), Peer: p.To}
	case game.Returned:
		h = handoffEntry{Step: "returned", Root: p.Root.String(), Peer: p.To, Reason: p.Reason}
	case game.Stayed:
		h = handoffEntry{Step: "stayed", Root: p.Root.String(), Peer: p.To, Reason: p.Reason}
	case game.Bounced:
		h = handoffEntry{Step: "bounced", Peer: p.To, Reason: p.Reason}
	case game.Arrived:
		h = handoffEntry{Step: "arrived", Root: p.Root.String(), Peer: p.From, Incoming: true}
	case game.Refused:
		h = handoffEntry{Step: "refused", Peer: p.From, Incoming: true, Reason: p.Reason}
	default:
		return h, false
	}
	h.Number, h.Time = e.Number, e.Time.Format(time.RFC3339Nano)
	h.Peer, h.Reason = printable(h.Peer, maxLabel), printable(h.Reason, maxString)
	return h, true
}
