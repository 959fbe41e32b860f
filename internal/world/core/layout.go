package core

import (
	"github.com/orrery/orrery/internal/world/edge"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file gives the layout of storage to the other packages of internal/world. A test keeps every other
// package from naming what it declares.

// IndexOf returns the slots of a world, which say in which table and row each entity is.
func IndexOf(w *World) *entity.Index { return &w.index }

// TableCount returns a number that is above that of every table.
func TableCount(w *World) uint32 { return uint32(len(w.tables.list)) }

// ColumnOf returns a component's column in a table, or nil.
func ColumnOf(c *Component, table uint32) *mem.Column { return c.columns[table] }

// EntitiesOf returns the entities of a table, by row.
func EntitiesOf(w *World, table uint32) []Entity { return w.tables.list[table].entities }

// SwapRows has two rows of a table trade places. No entity or value changes, so nobody is told.
// Nothing may hold rows: see [World.WhenRowsAreFree].
func SwapRows(w *World, table, a, b uint32) { w.tables.list[table].swapRows(a, b, w.index.Slots()) }

// TreeOf returns the edges of an exclusive relation.
func TreeOf(r *Relation) *edge.Tree { return &r.tree }
