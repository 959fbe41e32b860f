package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/store"
)

// Divergence is the error of a [Replay] whose reactors do not give what the log has.
type Divergence struct {
	Sector string
	// The difference arose from one of the events First to Last.
	First, Last uint64
	// Entity's trait of that name is the first to differ. Its values are JSON, or "" for none.
	Entity             ecs.Entity
	Trait              string
	Recorded, Replayed string
	// Err is set instead if a transaction has failed.
	Err error
}

func (d *Divergence) Error() string {
	where := fmt.Sprintf("sector %q, events %d to %d", d.Sector, d.First, d.Last)
	if d.Err != nil {
		return fmt.Sprintf("%s: %v", where, d.Err)
	}
	return fmt.Sprintf("%s: %s of entity %v is %s in the log, and %s in the replay", where, d.Trait, d.Entity, cmp.Or(d.Recorded, "absent"), cmp.Or(d.Replayed, "absent"))
}

// Unwrap returns Err.
func (d *Divergence) Unwrap() error { return d.Err }

// Replay runs a sector's kept events through a game's reactors, from its oldest kept checkpoint. It
// takes everything else as recorded, runs no command, system or hook, and changes nothing. It returns
// how many events it went through, and a [*Divergence] for the first trait that differs.
//
// Give it a store that is not being pruned, or a reader of one moment, as from sqlite.OpenReader.
func Replay(ctx context.Context, g *game.Game, from store.Reader, name string) (events int, err error) {
	log := &history.Log{Store: from, Sector: name}
	latest, err := log.Latest(ctx)
	if err != nil {
		return 0, err
	} else if latest.Sequence == 0 {
		return 0, server.NoSector(name)
	}
	kept, err := log.Kept(ctx, latest)
	if err != nil {
		return 0, err
	}
	start, err := log.Checkpoint(ctx, kept[0].Ref)
	if err != nil {
		return 0, err
	}
	events, err = sector.Replay(rules.Open(g), name, start, log.Records(ctx, start.Sequence+1, latest.Sequence, &start.Hash))
	if d, diverges := errors.AsType[*sector.Divergence](err); diverges {
		return events, (*Divergence)(d)
	}
	return events, err
}
