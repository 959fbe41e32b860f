package host

// SectorState is what a sector is doing.
type SectorState string

// The states.
const (
	// Running is a sector that takes commands, whether it ticks or sleeps.
	Running SectorState = "running"
	// Unloaded is one that has no world until something needs it.
	Unloaded SectorState = "unloaded"
	// Stalled is one whose store is failing. It repeats its commit until that succeeds.
	Stalled SectorState = "stalled"
	// Reloading is one that has panicked, or failed to load, and waits to load again.
	Reloading SectorState = "reloading"
	// Stopped is one whose host is closed, or whose log something else has written to.
	Stopped SectorState = "stopped"
	// Elsewhere is one that another host of the cluster has.
	Elsewhere SectorState = "elsewhere"
	// Unplaced is one that no host of the cluster is heard to have.
	Unplaced SectorState = "unplaced"
)

// SectorStatus is how one sector is.
type SectorStatus struct {
	Name  string
	State SectorState
	// Err is why it is not Running, if that is a failure.
	Err error
	// Host is the Config.Name of the host that has it, on a cluster.
	Host string
}

// Sectors returns the status of each sector, by name.
func (h *Host) Sectors() []SectorStatus {
	if h.cluster != nil {
		return h.cluster.statuses()
	}
	var all []SectorStatus
	for _, s := range h.all() {
		all = append(all, s.status())
	}
	return all
}

func (s *sector) status() SectorStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	return SectorStatus{Name: s.name, State: s.state, Err: s.failure}
}
