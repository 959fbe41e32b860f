package store

import (
	"context"
	"errors"
	"time"
)

// MaxPost is the most bytes in one [Cluster.Post].
const MaxPost = 60 << 10

// ErrLeased means that a lease is not at the revision that was given: another process has
// it, or it has lapsed.
var ErrLeased = errors.New("the lease is not the caller's")

// Lease is a name that a process has taken for a while.
type Lease struct {
	Name     string
	Value    []byte
	Revision uint64
}

// Cluster is a [Store] that many processes share. A host that is given one runs its share of
// the sectors. Leases and posts only make that work smoothly: nothing stored depends on them.
type Cluster interface {
	Store

	// LeaseTime returns how long a lease lasts after it was put. It does not change.
	LeaseTime() time.Duration
	// PutLease takes a lease that nobody has, if revision is 0, or else renews the one at that
	// revision. It returns the new revision, or [ErrLeased].
	// After another error the outcome is unknown: repeat the call, which succeeds if the lease
	// has the same value. So no two processes may use one value. A name is as for [CheckName],
	// and a value is not empty.
	PutLease(ctx context.Context, name string, value []byte, revision uint64) (uint64, error)
	// DropLease ends a lease, or fails with [ErrLeased] if that is not at the revision.
	DropLease(ctx context.Context, name string, revision uint64) error
	// Leases returns the leases, by name. It may be a little out of date.
	Leases(ctx context.Context) ([]Lease, error)

	// Listen has receive called with each post to an address, one at a time, until stop has
	// returned. The data is the receiver's own. An address is 1 to 64 ASCII letters and digits.
	Listen(ctx context.Context, address string, receive func(data []byte)) (stop func(), err error)
	// Post sends data to whoever listens at an address, and does not wait for it to arrive. A
	// post may be lost or, rarely, overtaken. It is never repeated.
	Post(address string, data []byte) error
}
