// Package storetest checks a back end against the contract of package store. Call [Run]
// from one of the back end's tests.
//
// The suite asks only what the contract says, so it suits a store across a network: an
// append that fails with an unknown outcome is repeated, and a cancelled write may land.
// It cannot crash a back end, so each must test that for itself.
package storetest
