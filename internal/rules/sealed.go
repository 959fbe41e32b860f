package rules

// Sealed holds a value and has no exported field, so that a public type can be defined as
// it.
type Sealed[T any] struct{ value T }

// Seal returns a Sealed.
func Seal[T any](value T) *Sealed[T] { return &Sealed[T]{value} }

// Open returns what was sealed.
func (s *Sealed[T]) Open() T { return s.value }
