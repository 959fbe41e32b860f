// Package store is the contract between a host and its durable storage: bytes in, bytes
// out. A store holds any number of named logs. A log is records numbered from 1 with no
// gaps, beside some checkpoints, which are blobs with ids. A [Cluster] is a store that many
// processes share.
//
// Packages store/sqlite and store/jetstream are the back ends, and [NewMemory] keeps
// nothing. Package store/storetest checks a back end against this contract.
package store
