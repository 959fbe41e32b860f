package host

import "errors"

// The causes of errors, for errors.Is. A damaged or newer log has those of package save.
var (
	// ErrNoSector means that no sector of that name has been added.
	ErrNoSector = errors.New("no such sector")
	// ErrUnavailable means that a sector cannot commit, is being reloaded, or is between hosts.
	// Whether the call took effect is unknown: give a command again, with the same id.
	ErrUnavailable = errors.New("the sector is unavailable")
	// ErrElsewhere means that another host of the cluster has the sector, so its world is out of reach.
	ErrElsewhere = errors.New("another host has the sector")
	// ErrClosed means that the host has been closed.
	ErrClosed = errors.New("the host is closed")
	// ErrInvalid means that a name, an id or a setting cannot be used.
	ErrInvalid = errors.New("invalid argument")
)
