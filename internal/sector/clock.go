package sector

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
)

const (
	clockKey = "clock"
	// A sector that has timers writes a record at least every stampEvery. So a gap of more than
	// LongestStop since its last means a game that has been stopped for months, or a wrong clock.
	stampEvery = 30 * 24 * time.Hour
	// LongestStop is the longest gap that is believed at once.
	LongestStop = 3 * stampEvery
	// confirmAfter is how much later a second reading must be, to confirm one that was doubted.
	confirmAfter = time.Hour
)

// Clock is how a sector's time follows from its host's.
type Clock struct {
	// Lead is added to the host's time. It is zero unless the two have been found to disagree.
	Lead time.Duration
	// Live means that the sector's time has come from a wall clock, and not from a manual host.
	Live bool
	// doubted, unless it is zero, is a reading of the wall clock that was too far ahead to believe.
	doubted time.Time
}

func readClock(stored []byte) (c Clock, err error) {
	if stored == nil {
		return c, nil
	}
	r := wire.NewReader(stored)
	c = Clock{Lead: time.Duration(r.Varint()), Live: r.Bool()}
	if r.Bool() {
		c.doubted = record.ReadTime(r)
	}
	if err := r.End(); err != nil {
		return c, fmt.Errorf("its clock: %w", err)
	}
	return c, nil
}

func (c Clock) encode() []byte {
	if c == (Clock{}) {
		return nil
	}
	stored := wire.AppendBool(wire.AppendBool(binary.AppendVarint(nil, int64(c.Lead)), c.Live), !c.doubted.IsZero())
	if c.doubted.IsZero() {
		return stored
	}
	return record.AppendTime(stored, c.doubted)
}

// Resume returns the clock with which a sector goes on from its last record, at a reading of the wall clock.
func (c Clock) Resume(last, wall time.Time, hasTimers bool) Clock {
	fromLast := last.Sub(wall)
	if wall.Before(last) {
		// The record is from the future. The lead that it was written with lets the stop count.
		if c.Lead > fromLast && wall.Add(c.Lead).Sub(last) <= LongestStop {
			return Clock{Lead: c.Lead, Live: true}
		}
		return Clock{Lead: fromLast, Live: true}
	}
	if !c.Live || !hasTimers || wall.Sub(last) <= LongestStop {
		return Clock{Live: true}
	}
	switch since := wall.Sub(c.doubted); {
	case since < 0 || since > LongestStop:
		return Clock{Lead: fromLast, Live: true, doubted: wall}
	case since < confirmAfter:
		c.Lead = max(c.Lead, fromLast)
		return c
	}
	return Clock{Live: true}
}

// StampDue returns when a sector that has timers must write another record, or zero. last is the time of its last.
func (c Clock) StampDue(last time.Time) time.Time {
	if !c.Live {
		return time.Time{}
	}
	return last.Add(stampEvery)
}

func (m *Machine) timeStampDue() time.Time {
	if m.timers.Len() == 0 && m.home == nil {
		return time.Time{}
	}
	return m.config.Clock.StampDue(m.log.head.At)
}
