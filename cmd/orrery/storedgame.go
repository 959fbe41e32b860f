package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/jetstream"
	"github.com/orrery/orrery/store/sqlite"
)

// storedGame is a data folder or a game on NATS, as it was at one moment unless running is set.
type storedGame struct {
	store.Reader
	sectors, settings []string // the names of its logs, sorted
	// running means that it changes as it is read, which a data folder never does.
	running bool
}

// openGame opens a game that exists, at a NATS URL or, with openFolder, in a data folder.
func openGame(ctx context.Context, location string, flags natsFlags, openFolder func(context.Context, string) (sqlite.Reader, error)) (sqlite.Reader, error) {
	if isURL(location) {
		cluster, err := flags.open(ctx, location, jetstream.Existing())
		if errors.Is(err, jetstream.ErrNoGame) {
			err = fmt.Errorf("%s: there is no game named %q; --nats-name chooses another", location, flags.name())
		}
		return cluster, err
	}
	if err := checkFolder(location); err != nil {
		return nil, err
	}
	return openFolder(ctx, location)
}

// readGame calls read with the game in a data folder or at a NATS URL, which its errors then name. The game may be running.
func readGame(location string, flags natsFlags, read func(context.Context, storedGame) error) (err error) {
	if err := flags.check(location); err != nil {
		return err
	}
	ctx := context.Background()
	from, err := openGame(ctx, location, flags, sqlite.OpenReader)
	if err != nil {
		return err
	}
	defer func() { err = withPrefix(location, cmp.Or(err, from.Close())) }()
	stopped := history.CheckStopped(ctx, from)
	g := storedGame{Reader: from, running: errors.Is(stopped, history.ErrRunning)}
	if stopped != nil && !g.running {
		return stopped
	}
	logs, err := from.Logs(ctx)
	if err := cmp.Or(err, history.CheckWhole(ctx, from)); err != nil {
		return err
	}
	if len(logs) == 0 && isURL(location) {
		return fmt.Errorf("the name %q holds no game", flags.name())
	}
	for _, log := range logs {
		if strings.HasPrefix(log, history.SettingPrefix) {
			g.settings = append(g.settings, log)
		} else {
			g.sectors = append(g.sectors, log)
		}
	}
	err = read(ctx, g)
	if g.running {
		return err
	}
	return cmp.Or(history.CheckStopped(ctx, from), err) // a host may have started meanwhile
}

func (g storedGame) history(sector string) *history.Log {
	return &history.Log{Store: g.Reader, Sector: sector}
}

// readSectors reads each sector's last state with latest, and then checks that they agree on their handoffs and avatars.
// It goes on past a damaged sector, and its error names them all. What is between the sectors of
// a running game cannot be known, and is nil.
func (g storedGame) readSectors(ctx context.Context, latest func(*history.Log) (*record.State, error)) (_ *history.Census, err error) {
	holdings := map[string]history.Holdings{}
	for _, name := range g.sectors {
		log := g.history(name)
		state, failure := latest(log)
		if failure == nil && !g.running {
			holdings[name], failure = log.Holdings(ctx, state)
		}
		err = errors.Join(err, failure)
	}
	if err != nil || g.running {
		return nil, err
	}
	census, err := history.TakeCensus(&change.TypeCache{}, holdings)
	return &census, err
}
