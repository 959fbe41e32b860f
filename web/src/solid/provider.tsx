import { createContext, useContext, type Accessor, type JSX } from "solid-js";
import type { Client, Session } from "../client.js";
import type { LogEntry } from "../watches.js";
import { createLog, createSession } from "./signals.js";
import type { View } from "./view.js";

export interface Game {
  readonly client: Client;
  readonly session: Accessor<Session | undefined>;
  /** Highest priority first. */
  readonly views: readonly View[];
  readonly logs: ReadonlyMap<View, Accessor<readonly LogEntry[]>>;
}

const GameContext = createContext<Game>();

/** Gives a client and views, which are read once, to the surfaces inside. Log views gather events from here on, shown or not. */
export function GameProvider(props: { client: Client; views?: readonly View[]; children?: JSX.Element }): JSX.Element {
  const { client } = props;
  const views = [...(props.views ?? [])].sort((a, b) => (b.priority ?? 0) - (a.priority ?? 0));
  const logs = new Map(views.flatMap((view) => ("events" in view ? [[view, createLog(client, view.events, view.limit)] as const] : [])));
  return <GameContext.Provider value={{ client, views, logs, session: createSession(client) }}>{props.children}</GameContext.Provider>;
}

export function useGame(): Game {
  const game = useContext(GameContext);
  if (!game) throw new Error("orrery: there is no <GameProvider> around this component");
  return game;
}

/** Returns the client of the nearest GameProvider. */
export function useClient(): Client {
  return useGame().client;
}
