package ecs

// Generic code is compiled in the package that uses it, and can inline only the functions whose bodies that package has
// been given. The compiler gives it those of this package, and of an internal one only those that have been inlined here. So
// this file uses the hot calls once, for nothing but that. A test reads what the compiler then makes of a user's code.

type (
	someValue struct{ x, y float64 }
	someTag   struct{}
)

var _ = useHotCalls

func useHotCalls(value Component[someValue], tag Component[someTag], q *Query1[someValue], p *Projection[Row1[someValue]], s *Spawner1[someValue]) {
	for e, row := range q.All() {
		for _, above := range p.From(e) {
			row.Get().x = above.Get().y
		}
		v, _ := value.Get(e)
		_, _ = s.Spawn(v)
		_, _ = tag.Get(e)
		if value.Has(e) && tag.Has(e) {
			_, _, _, _ = value.Set(e, v), value.Remove(e), tag.Set(e, someTag{}), tag.Remove(e)
		}
	}
}
