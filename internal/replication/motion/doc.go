// Package motion gives the poses to draw between frames, for all the mirrors of one client. It has no goroutine,
// socket or clock.
//
// Each entity with a pose has a track of its recent local poses, by its sector's time, which is read at that
// sector's playhead. What the player's own steps predict takes the place of a track. A tree that is handed off
// takes its root's track along, and is drawn from a copy while it is in no mirror, so it shows once throughout.
package motion
