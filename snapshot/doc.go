// Package snapshot takes whole trees of entities from one world to another.
package snapshot
