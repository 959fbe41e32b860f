// Package rules is the type-erased engine behind package game, which adds the types and
// holds the contracts. A [Game] is some plugins that have been checked against each other.
// An [Engine] runs its commands and reactors in one world, each cause as a [Tx].
package rules
