package core

import "time"

// Clock is how far a world has been run. Package schedule advances it, and saves keep it.
type Clock struct {
	Tick uint64
	Time time.Duration
}

// LastTick is how the clock came to its present reading.
type LastTick struct {
	// Start is the time before the last tick. If the clock has been set since, it is the present time.
	Start time.Duration
	// Resets counts the times that the clock was set to anything but its next tick, as by a load.
	Resets uint64
}

// Clock returns the world's clock.
func (w *World) Clock() Clock { return w.clock }

// LastTick returns how the clock came to its present reading.
func (w *World) LastTick() LastTick { return w.lastTick }

// SetClock sets the world's clock.
func (w *World) SetClock(c Clock) {
	switch {
	case c.Tick == w.clock.Tick+1 && c.Time >= w.clock.Time:
		w.lastTick.Start = w.clock.Time
	case c != w.clock:
		w.lastTick.Start = c.Time
		w.lastTick.Resets++
	}
	w.clock = c
}
