package runner

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/home"
)

// This file is what a runner does for a home besides: it keeps the blobs of parked avatars beside its checkpoints.

// blobsAtOnce is how many blobs are written at a time, so that their commits group.
const blobsAtOnce = 64

// writeBlobs follows the append of the record that names them.
func (r *Runner) writeBlobs(ctx context.Context, writes []home.Write) error {
	if len(writes) == 0 {
		return nil
	}
	var writing errgroup.Group
	writing.SetLimit(blobsAtOnce)
	for _, w := range writes {
		writing.Go(func() error {
			return r.group.withRoom(ctx, false, func(ctx context.Context) error {
				if err := r.stopped(); err != nil {
					return err
				}
				if w.Data == nil {
					return r.group.Store.DeleteCheckpoint(ctx, r.Name, w.Name)
				}
				return r.group.Store.PutCheckpoint(ctx, r.Name, w.Name, w.Data)
			})
		})
	}
	if err := writing.Wait(); err != nil {
		return fmt.Errorf("storing a parked avatar: %w", err)
	}
	return nil
}

// readBlob is sector.Config.ReadBlob. It gives up before the sector would count as stuck.
func (r *Runner) readBlob(name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(r.Context, r.group.HangTimeout/2)
	defer cancel()
	return r.group.Store.Checkpoint(ctx, r.Name, name)
}

// ErasePlayer has a player's home begin to erase them, and waits until that is durable.
func (r *Runner) ErasePlayer(ctx context.Context, player string) error {
	return r.call(ctx, job{}, func(d *driver) error {
		d.want()
		d.step(sector.ErasePlayer{Player: player})
		return nil
	})
}
