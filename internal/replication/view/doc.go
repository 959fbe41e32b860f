// Package view joins the mirrors of one client into one world, in which an entity keeps its id as it crosses between
// sectors. It has no goroutine, socket or clock.
//
// A tracker says which place stands for which entity, and which sectors are needed. Frames of different sectors come in
// any order, so an entity that has left one mirror stays for a while, and a place that a later one names as its former is
// passed over. A [View] copies what the tracker shows. web/src/view does the same, and testdata/trace.json holds both to it.
package view
