// The files of this folder hold the code that docs/web-client.md shows, so that tsc checks it.
export * from "../../pages/fleet/game.js";
