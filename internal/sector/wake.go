package sector

// WakeSector is motion with no data, and the only kind that loads a sector. It makes one that the game declares, and
// counts as a player being near. The driver serves it. It may be lost, so its sender repeats it while the need lasts.
const WakeSector MotionKind = 255

// wakeSector sends a [WakeSector].
func (m *Machine) wakeSector(to string) { m.sendMotion(to, WakeSector, nil) }
