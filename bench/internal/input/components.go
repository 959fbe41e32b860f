// Package input has the components, random numbers and shapes that all the sides of a workload start from.
// It imports nothing of Orrery, so that it changes nothing in how a timed loop is compiled.
package input

// Position is a component of nearly every entity.
type Position struct{ X, Y float64 }

// Velocity is what a loop adds to the position.
type Velocity struct{ X, Y float64 }

// Motion holds a position and a velocity for each entity.
type Motion struct {
	Positions  []Position
	Velocities []Velocity
}

// NewMotion returns the same values in every call.
func NewMotion(size int) Motion {
	m := Motion{make([]Position, size), make([]Velocity, size)}
	r := SeedValues
	for i := range size {
		m.Positions[i] = Position{r.Signed(), r.Signed()}
		m.Velocities[i] = Velocity{r.Signed(), r.Signed()}
	}
	return m
}

// Pair is the type underlying every component here, so that one function can fill or sum any of them.
type Pair = struct{ X, Y float64 }

// The further components of the rows that need many.
type (
	// Force is component 3.
	Force Pair
	// Spin is component 4.
	Spin Pair
	// Size is component 5.
	Size Pair
	// Anchor is component 6.
	Anchor Pair
	// Heading is component 7.
	Heading Pair
	// Health is component 8.
	Health Pair
	// Shield is component 9.
	Shield Pair
	// Fuel is component 10.
	Fuel Pair
	// Cargo is component 11.
	Cargo Pair
	// Boost is component 12.
	Boost Pair
)

// Wide holds ten components for each entity.
type Wide struct {
	Motion
	Force   []Force
	Spin    []Spin
	Size    []Size
	Anchor  []Anchor
	Heading []Heading
	Health  []Health
	Shield  []Shield
	Fuel    []Fuel
}

// NewWide returns the same values in every call.
func NewWide(size int) *Wide {
	r := SeedChanges
	return &Wide{
		NewMotion(size),
		pairs[Force](&r, size),
		pairs[Spin](&r, size),
		pairs[Size](&r, size),
		pairs[Anchor](&r, size),
		pairs[Heading](&r, size),
		pairs[Health](&r, size),
		pairs[Shield](&r, size),
		pairs[Fuel](&r, size),
	}
}

func pairs[T ~Pair](r *Random, size int) []T {
	values := make([]T, size)
	for i := range values {
		values[i] = T{r.Signed(), r.Signed()}
	}
	return values
}
