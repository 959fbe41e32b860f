// Package inspector serves a page that shows a running host: its sectors, their entity trees, live
// components and relations, queries, system times, events and handoffs.
//
// It is off unless a program mounts [Handler], and it changes nothing. It shows everything,
// whatever players may see, so every request must pass the program's admin check.
package inspector
