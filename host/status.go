package host

// State is what a sector is doing.
type State string

// The states.
const (
	// Running is a sector that takes commands, whether it ticks or sleeps.
	Running State = "running"
	// Unloaded is one that has no world until something needs it.
	Unloaded State = "unloaded"
	// Stalled is one whose store is failing. It repeats its commit until that succeeds.
	Stalled State = "stalled"
	// Reloading is one that has panicked, or failed to load, and waits to load again.
	Reloading State = "reloading"
	// Stopped is one whose host is closed, or whose log something else has written to.
	Stopped State = "stopped"
	// Elsewhere is one that another host of the cluster has.
	Elsewhere State = "elsewhere"
	// Unplaced is one that no host of the cluster is heard to have.
	Unplaced State = "unplaced"
)

// Status is how one sector is.
type Status struct {
	Name  string
	State State
	// Err is why it is not Running, if that is a failure.
	Err error
	// Host is the Config.Name of the host that has it, on a cluster.
	Host string
}

// Sectors returns the status of each sector, by name.
func (h *Host) Sectors() []Status {
	if h.cluster != nil {
		return h.cluster.statuses()
	}
	var all []Status
	for _, s := range h.all() {
		all = append(all, s.status())
	}
	return all
}

func (s *sector) status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Status{Name: s.name, State: s.state, Err: s.failure}
}
