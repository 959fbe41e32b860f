package snapshot

// Option changes what is taken.
type Option struct{ apply func(*settings) }

type settings struct {
	refuseExternal bool
}

// RefuseExternal makes it an error, [ErrExternal], for an edge or an entity
// field to point at a living entity outside the trees. By default such a
// reference is left out and counted. A root's edge to its parent is neither.
func RefuseExternal() Option {
	return Option{func(s *settings) { s.refuseExternal = true }}
}
