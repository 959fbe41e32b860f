// Package web connects a game to the browser client, @orrery/client, whose TypeScript source is
// in this folder. docs/web-client.md describes the client.
//
// How do I
//
//   - write a page in plain JavaScript, with no Node and no build step: [Handler]
//   - write a page in TypeScript, with the game's types: [Generate]
//   - have a page predict the game's steps: [BuildPredictor] and [Predictor]
package web
