import { createComputed, createMemo, createSignal, onCleanup, untrack, type Accessor } from "solid-js";
import type { Client, Session } from "../client.js";
import type { ConnectionState } from "../connection.js";
import type { EventType } from "../descriptor.js";
import type { FollowState } from "../follower.js";
import { isEvent, type LogEntry, type Place } from "../watches.js";
import { live, type LiveWorld } from "./live.js";

// Each of these lasts as long as the component or root that calls it.

export function createConnectionState(client: Client): Accessor<ConnectionState> {
  const [state, setState] = createSignal(client.state);
  onCleanup(client.onState(setState));
  return state;
}

export function createSession(client: Client): Accessor<Session | undefined> {
  const [session, setSession] = createSignal(client.session);
  onCleanup(client.onSession(setSession));
  return session;
}

/** Watches a sector, and another whenever the name changes. */
export function createWatch(client: Client, sector: Accessor<string>): Accessor<LiveWorld> {
  const name = createMemo(sector);
  return createMemo(() => {
    const watched = name();
    const { mirror, stop } = untrack(() => client.watch(watched));
    onCleanup(stop);
    return live(mirror);
  });
}

/** Follows an entity, given by its place or key, through handoffs. For undefined it follows none. */
export function createFollower(client: Client, subject: Accessor<Place | string | undefined>): Accessor<FollowState> {
  const nowhere: FollowState = { status: "missing", place: undefined };
  const [state, setState] = createSignal(nowhere);
  const current = createMemo(subject);
  createComputed(() => {
    const followed = current();
    const follower = followed === undefined ? undefined : untrack(() => client.follow(followed));
    setState(follower?.state ?? nowhere);
    follower?.subscribe(setState);
    onCleanup(() => follower?.stop());
  });
  return state;
}

/** Gathers the latest events of some types from the watched sectors, and the gaps among them, oldest first. The limit is for each sector. */
export function createLog(client: Client, types: readonly EventType[], limit = 200): Accessor<readonly LogEntry[]> {
  const [entries, setEntries] = createSignal<readonly LogEntry[]>([]);
  onCleanup(client.onLog((entry) => {
    if (entry.kind === "gap" || types.some((type) => isEvent(entry, type))) {
      setEntries((old) => {
        const same = old.filter((other) => other.sector === entry.sector);
        const dropped = same.length >= limit ? (same[0] ?? entry) : undefined;
        return [...old, entry].filter((other) => other !== dropped);
      });
    }
  }));
  return entries;
}
