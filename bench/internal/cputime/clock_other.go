//go:build !linux && !darwin && !freebsd

package cputime

import (
	"errors"
	"fmt"
	"time"
)

// Available says whether [OfOthers] works on this system.
const Available = false

func process() (time.Duration, error) { return thread() }

func thread() (time.Duration, error) {
	return 0, fmt.Errorf("reading a thread's CPU time: %w", errors.ErrUnsupported)
}
