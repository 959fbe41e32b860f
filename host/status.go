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
)

// Status is how one sector is.
type Status struct {
	Name  string
	State State
	// Err is why it is not Running, if that is a failure.
	Err error
}

// Sectors returns the status of each sector, by name.
func (h *Host) Sectors() []Status {
	var all []Status
	for _, s := range h.all() {
		all = append(all, s.status())
	}
	return all
}

func (s *sector) status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Status{s.name, s.state, s.failure}
}
