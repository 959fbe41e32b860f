// Package inputs is the jitter buffer of one player's inputs. It decides, tick by tick, whether the player's entity
// gets the next input, waits for it, or gets the zero input. It knows nothing of worlds, types or clocks.
//
// Whatever is put into a [Buffer], and in whatever order, it gives at most one input a tick, and each has a higher
// [Position] than the one before. While the entity is not stopped it skips none.
package inputs
