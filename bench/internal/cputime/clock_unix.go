//go:build linux || darwin || freebsd

package cputime

import (
	"time"

	"golang.org/x/sys/unix"
)

// Available says whether [OfOthers] works on this system.
const Available = true

func process() (time.Duration, error) { return read(unix.CLOCK_PROCESS_CPUTIME_ID) }
func thread() (time.Duration, error)  { return read(unix.CLOCK_THREAD_CPUTIME_ID) }

func read(clock int32) (time.Duration, error) {
	var spent unix.Timespec
	err := unix.ClockGettime(clock, &spent)
	return time.Duration(spent.Nano()), err
}
