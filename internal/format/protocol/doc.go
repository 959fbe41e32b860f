// Package protocol encodes and decodes the messages between players and a host. docs/protocol.md specifies them.
//
// A message's first byte is one of the constants in protocol.go. A client sends only a [Call]. The server
// sends a [WelcomeMessage], then an [Outcome] for each command or request, and a [FrameMessage] whenever a watched
// sector has changed. Frames are written by internal/replication/replicator, and carry values as patches: see [Type.AppendPatch].
//
// A client that asks for them also gets edits, which change single elements of a slice or a map, or single edges of
// a source. A [Differ] finds them by comparing two encoded values, so it needs no record of how the value was written.
package protocol
