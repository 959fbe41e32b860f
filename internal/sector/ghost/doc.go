// Package ghost keeps the cells of a grid supplied with copies of what lies just over their borders.
//
// Each cell has an [Exchange], with two halves. Its publisher tells the neighbours that have subscribed what changes
// within their reach. Its store has what it is told, as encoded values and in spatial indexes of their own, so that no
// query, hook, save or log of the cell's world can meet a ghost. All mail is motion: it may be lost, late or repeated.
//
// # Staying in step
//
// A subscription names a stream, and is renewed on every beat. The owner answers each renewal, and numbers its updates.
// Number 0 starts from nothing. A store that misses one keeps what it has and asks for a new stream. Either side forgets
// the other after some beats of silence. Lifetimes are counted in beats, so a leap of the clock expires nothing.
//
// An entity is published only once its birth is durable, as a crash could otherwise give its id to another.
//
// # Handoffs
//
// The source keeps a departed tree as ghosts, and tells its subscribers to do the same. The destination drops its ghosts
// as the tree arrives. When that is durable it publishes the new ids together with the old ones, and each store replaces
// the old ghost by the new, with its history. It remembers the old id for a while, so that late mail cannot bring it back.
// An offer carries the ids that its tree has lately had, since it may overtake that news.
package ghost
