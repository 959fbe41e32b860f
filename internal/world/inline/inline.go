// Package inline lets a function past the compiler's inlining budget.
package inline

// Call calls f. The compiler does not count a function literal against the
// function that holds it, and inlines a literal that is called once on a far
// larger budget. So a function whose body is inside Call is inlined whole. Only
// speed depends on that.
func Call[A, B any](f func() (A, B)) (A, B) { return f() }

// Do is Call for a function with no results.
func Do(f func()) { f() }

// Inner is Do for a function that is called from inside a Do, where the compiler
// would take a second Do for recursion.
func Inner(f func()) { f() }

// Innermost is Do for a function that is called from inside an Inner.
func Innermost(f func()) { f() }

// Outer is Do for a function that calls one with a Do.
func Outer(f func()) { f() }
