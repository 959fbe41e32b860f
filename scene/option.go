package scene

// DefaultSizeLimit is the size in bytes of the largest file that [Load] reads
// without a [SizeLimit]: 256 MiB.
const DefaultSizeLimit = 256 << 20

// Option is a setting for [Load]. Of two that set the same thing, the last counts.
// The zero Option sets nothing.
type Option struct{ apply func(*settings) }

type settings struct {
	sizeLimit int64
	// At most one of these is set; neither means the file's default scene.
	index *int
	name  *string
}

// Index chooses the scene at an index in the file, counted from 0. Load fails with
// [ErrNoScene] if there is none.
func Index(index int) Option {
	return Option{func(s *settings) { s.index, s.name = &index, nil }}
}

// Named chooses a scene by its exact name. Load fails with [ErrNoScene] unless
// exactly one scene has it.
func Named(name string) Option {
	return Option{func(s *settings) { s.index, s.name = nil, &name }}
}

// SizeLimit sets the size in bytes past which Load fails with [ErrTooLarge]. No
// value means "unlimited": a limit of zero or less refuses every scene.
func SizeLimit(bytes int64) Option {
	return Option{func(s *settings) { s.sizeLimit = max(bytes, 0) }}
}
