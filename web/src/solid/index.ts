export { ConnectionBanner, type ConnectionBannerProps } from "./banner.js";
export { live, type LiveWorld } from "./live.js";
export { GameProvider, useClient } from "./provider.js";
export { createConnectionState, createFollower, createLog, createSession, createWatch } from "./signals.js";
export { Surface, type Layout, type SurfaceProps } from "./surface.js";
export { defineLogView, defineView } from "./view.js";
export type { LogView, LogViewProps, SurfaceContext, Traits, TraitView, View, ViewProps } from "./view.js";
