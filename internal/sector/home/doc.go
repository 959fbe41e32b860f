// Package home is what a player's home keeps: whether they have an avatar, and the avatar itself while it is parked.
// It is the stored forms and their books. Package sector decides what happens.
//
// A parked avatar is a chain of blobs, which lie beside the home's checkpoints in the store. The first link has the
// tree, and each later one a message or some timers, and the id of the link before. So mail costs its own size. The
// ledger has the id of the last link, with a hash of the player's id, in 24 bytes of a bucket that many players share.
//
// A blob is in the ledger from the record that first names it until it is in the store, and again from the record that
// drops it until it is out of the store. So a crash neither loses nor orphans one, and the log alone has every change.
package home
