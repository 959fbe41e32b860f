import type { Component } from "solid-js";
import type { Address } from "../client.js";
import type { CommandType, ComponentType, EventType, ResourceType, ValueOf } from "../descriptor.js";
import type { LogEntry } from "../watches.js";
import type { Entity } from "../wire/value.js";
import type { LiveWorld } from "./live.js";

/** The components and resources that a view needs, under names of its choosing. */
export type Traits = Readonly<Record<string, ComponentType | ResourceType>>;

/** What every view is given. Nothing in it can change the world but `send`. */
export interface SurfaceContext {
  readonly world: LiveWorld;
  readonly player: string;
  readonly roles: readonly string[];
  /** Sends a command, by default to the surface's sector. */
  readonly send: <T>(type: CommandType<T>, value: NoInfer<T>, to?: Address) => Promise<unknown>;
}

export interface ViewProps<T extends Traits> extends SurfaceContext {
  /** Is 0 for a view that needs no component, on a surface that is given no entity. */
  readonly entity: Entity;
  /** Each is tracked on its own. */
  readonly traits: { readonly [Name in keyof T]: ValueOf<T[Name]> };
}

export interface LogViewProps<T> extends SurfaceContext {
  /** Oldest first. */
  readonly entries: readonly LogEntry<T>[];
}

interface Placement {
  /** The surface's full name, as in "table.sidebar". */
  readonly surface: string;
  /** The default is 0. Among equals, the view that is listed first wins. */
  readonly priority?: number;
}

export interface TraitView<T extends Traits = Traits> extends Placement {
  readonly traits: T;
  readonly render: Component<ViewProps<T>>;
}

export interface LogView<Events extends readonly EventType[] = readonly EventType[]> extends Placement {
  readonly events: Events;
  /** How many entries are kept. The default is 200. */
  readonly limit?: number;
  readonly render: Component<LogViewProps<ValueOf<Events[number]>>>;
}

export type View = TraitView | LogView;

/** Defines a view that is shown while its traits are there. */
export function defineView<const T extends Traits>(view: TraitView<T>): View {
  return view as unknown as TraitView;
}

/** Defines a view that follows the events of its surface's sector. */
export function defineLogView<const Events extends readonly EventType[]>(view: LogView<Events>): View {
  return view;
}
