// Package web writes a game's types for the TypeScript client, @orrery/client, whose source is
// in this folder. See [Generate], and docs/web-client.md for the client.
package web
