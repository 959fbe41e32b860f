// Package hierarchy names the entities of a tree.
package hierarchy
