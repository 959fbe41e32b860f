package view

import (
	"maps"
	"slices"
	"time"
)

// A sector stays needed for linger, so that one who walks along a border does not cost a snapshot at each turn. One that
// has yet to send its snapshot stays for maxLoading, as that may say that the player is there.
const linger, maxLoading = 2 * time.Second, 10 * time.Second

// SetAvatarSector takes the sector of an Avatar message.
func (v *View) SetAvatarSector(name string) { v.tracker.avatarSector = name }

// Needed returns the sectors that the client is to watch, sorted.
func (v *View) Needed(now time.Duration) []string {
	const still = -1
	for name, since := range v.unneededSince {
		if since == still {
			v.unneededSince[name] = now
		}
	}
	need := func(name string) { v.unneededSince[name] = still }
	if v.tracker.avatarSector != "" {
		need(v.tracker.avatarSector)
	}
	if v.tracker.avatar != nil {
		need(v.tracker.avatar.place.Sector)
	}
	for _, sec := range v.tracker.sectors {
		for _, name := range sec.outlook.Needs {
			need(name)
		}
	}
	v.lingers = false
	maps.DeleteFunc(v.unneededSince, func(name string, since time.Duration) bool {
		v.lingers = v.lingers || since != still
		return since != still && (now-since >= maxLoading || now-since >= linger && v.tracker.sectors[name] != nil)
	})
	return slices.Sorted(maps.Keys(v.unneededSince))
}

// IsWaiting reports whether the mere passing of time may change the view, or what is needed.
func (v *View) IsWaiting() bool {
	return v.lingers || len(v.tracker.away) > 0 || v.tracker.switchAt != 0
}
