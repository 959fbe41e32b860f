package snapshot

import (
	"errors"

	"github.com/orrery/orrery/internal/clone"
)

// The causes of an ecs.Error that this package adds to those of package ecs.
var (
	// ErrExternal means that, under [RefuseExternal], an edge or an entity
	// field points outside the trees.
	ErrExternal = errors.New("refers to an entity outside the trees")
	// ErrOverlap means that an entity is reached from two roots.
	ErrOverlap = errors.New("entity is reached from two roots")
	// ErrUncopyable means that a value holds something that cannot safely be
	// copied, such as a channel.
	ErrUncopyable = clone.ErrUncopyable
	// ErrSameWorld means that the source and the destination are one world.
	ErrSameWorld = errors.New("source and destination are the same world")
)
