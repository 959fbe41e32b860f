// Package gametest tests a game's rules with no host: given these events, when this command,
// then these events or this rejection. Start with [New].
package gametest
