package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/orrery/orrery/store"
)

// CopyMark starts the id of a checkpoint of [GameLog] that a store has while a game is being
// copied into it. The rest of the id names the state of the source.
const CopyMark = "copying-"

// HostLease starts the name of the lease that each running host of a cluster has.
const HostLease = "host/"

// ErrUnfinished means that a store holds only part of a game.
var ErrUnfinished = errors.New("the store holds an unfinished copy of a game")

// ErrRunning means that a game which had to be stopped is not.
var ErrRunning = errors.New("the game is running")

// CopyMarks returns the ids of a store's marks, sorted.
func CopyMarks(ctx context.Context, from store.Reader) ([]string, error) {
	ids, err := from.Checkpoints(ctx, GameLog)
	return slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, CopyMark) }), err
}

// CheckWhole fails with [ErrUnfinished] if a copy into the store has begun and not ended.
func CheckWhole(ctx context.Context, from store.Reader) error {
	marks, err := CopyMarks(ctx, from)
	if err == nil && len(marks) > 0 {
		return fmt.Errorf("%w; let that copy end, or repeat it if it has stopped", ErrUnfinished)
	}
	return err
}

// CheckStopped fails with [ErrRunning] if the store is a cluster on which a host has a lease.
func CheckStopped(ctx context.Context, from store.Reader) error {
	cluster, ok := from.(store.Cluster)
	if !ok {
		return nil
	}
	leases, err := cluster.Leases(ctx)
	for _, lease := range leases {
		if strings.HasPrefix(lease.Name, HostLease) {
			return fmt.Errorf("%w; stop its hosts, or wait up to %v for the lease of one that has crashed to lapse", ErrRunning, cluster.LeaseTime())
		}
	}
	return err
}
