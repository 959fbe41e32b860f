// Package patience lets a host tell a store that nobody is waiting for an append, so the store may hold it a moment
// for others to share its commit. The hint travels in the context, so it passes through stores that wrap others, and
// a store that has no use for it need not know of it.
package patience

import "context"

type key struct{}

// Grant returns a context whose appends may be held for a moment.
func Grant(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// Granted reports whether a context comes from Grant.
func Granted(ctx context.Context) bool { return ctx.Value(key{}) != nil }
