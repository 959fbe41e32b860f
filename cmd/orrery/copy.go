package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

type copyCommand struct {
	From string    `arg:"" help:"The data folder or NATS URL of a stopped game."`
	To   string    `arg:"" help:"A data folder to make, or a NATS URL where there is no game."`
	NATS natsFlags `embed:""`
}

// Run prints one line, once the copy is whole.
func (k *copyCommand) Run(c *console) error {
	if err := k.NATS.check(k.From, k.To); err != nil {
		return err
	}
	ctx, stop := c.catchInterrupt()
	defer stop()
	status := &progress{console: c}
	status.show("copying")
	sum, err := k.copy(ctx)
	status.clear()
	switch {
	case err == nil:
		_, err = fmt.Fprintln(c.stdout, "copied:", sum)
	case errors.Is(err, host.ErrNotEmpty):
		err = fmt.Errorf("%w; choose another --nats-name, or delete that game's streams", err)
	case ctx.Err() != nil && isURL(k.To):
		err = fmt.Errorf("%w; the same command finishes the copy", errInterrupted)
	case ctx.Err() != nil:
		err = fmt.Errorf("%w, and no copy was made", errInterrupted)
	}
	return err
}

// copy holds the lock of a source folder, so that its game cannot run meanwhile. It returns a summary of the game.
func (k *copyCommand) copy(ctx context.Context) (sum string, err error) {
	from, err := openGame(ctx, k.From, k.NATS, sqlite.OpenStopped)
	if errors.Is(err, sqlite.ErrLocked) {
		return "", fmt.Errorf("%w; stop the game, or copy a backup of it", err)
	} else if err != nil {
		return "", err
	}
	defer func() { err = cmp.Or(err, from.Close()) }()
	sum, err = summarizeStore(ctx, from)
	if err != nil {
		return "", withPrefix(k.From, err)
	}
	fill := func(to store.Store, err error) error {
		if err != nil {
			return err
		}
		err = host.Copy(ctx, from, to)
		return withPrefix(fmt.Sprintf("copying %s to %s", k.From, k.To), cmp.Or(err, to.Close()))
	}
	if isURL(k.To) {
		return sum, fill(k.NATS.open(ctx, k.To))
	}
	parent, _ := stagingParent(k.To)
	if err := cmp.Or(checkFolderName(k.To), checkFolder(parent)); err != nil {
		return "", err
	}
	return sum, makeFolder(k.To, "a copy", func(temporary string) error { return fill(sqlite.Open(ctx, temporary)) })
}

// summarizeStore counts a game's sectors and records. It fails if the store holds only part of a game.
func summarizeStore(ctx context.Context, from store.Reader) (string, error) {
	sectors, err := history.Sectors(ctx, from)
	if err := cmp.Or(err, history.CheckWhole(ctx, from)); err != nil {
		return "", err
	}
	var records uint64
	for _, name := range sectors {
		first, last, err := from.Bounds(ctx, name)
		if err != nil {
			return "", err
		}
		records += last - first + 1
	}
	return fmt.Sprintf("sectors %d, records %d", len(sectors), records), nil
}
