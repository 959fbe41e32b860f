// Package handoff is the protocol by which a sector hands a parcel to another exactly
// once. It is a state machine with no network, clock or world.
//
//  1. The source puts the parcel in its outbox under the pair's next number, and repeats
//     its offer until that is answered.
//  2. The destination reaches one verdict, and answers any repeat with it.
//  3. The source concludes on the verdict. It never takes a parcel back on a time-out: it
//     asks the destination to refuse.
//  4. An offer carries the floor below which all is settled. The destination prunes the
//     verdicts below it, and ignores older offers. A tree counts as settled only once the
//     timers that follow it are, and it is settled with the sector that it came from.
//  5. A sector is removed only once each source has concluded what it has judged, and each destination
//     has dropped its inbox. Epochs keep the late messages of those channels from being taken for new ones.
//
// All its state is in the sector's ledger. The caller must commit the ledger, along with
// what its handler did, before it sends the messages.
package handoff
