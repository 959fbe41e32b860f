// Package starter makes the files of a new game, for "orrery new".
//
// The folder mygame is that game, as code that is compiled, linted and tested here. A copy differs
// only in its name and its import paths, and in having a go.mod and a go.sum. The folder tutorial has
// the plugin that docs/tutorial.md adds to it, before and after its type changes. The folder action has that of
// docs/realtime.md.
package starter
