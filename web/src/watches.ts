import { backoff, type Connection } from "./connection.js";
import type { EventType } from "./descriptor.js";
import { Listeners, type Stop } from "./listeners.js";
import { Mirror } from "./mirror.js";
import type { ChangeSet } from "./store.js";
import { ensure } from "./table.js";
import type { View } from "./view/view.js";
import type { Controlled } from "./wire/controlled.js";
import type { Outlook, Place } from "./wire/followed.js";
import type { Frame, Move } from "./wire/frame.js";
import type { Unwatched } from "./wire/message.js";

export type { Place };

/** Says that the entity at `to` is the one that was at `from`. */
export interface Handoff {
  readonly from: Place;
  readonly to: Place;
}

export interface GameEvent<T = unknown> {
  readonly kind: "event";
  readonly name: string;
  readonly payload: T;
  readonly sector: string;
  /** Its number in the sector, or 0 if it is transient. */
  readonly number: number;
  /** The tick of the frame that brought it. */
  readonly tick: number;
}

/** Stands where some of a sector's events have been missed. */
export interface Gap {
  readonly kind: "gap";
  readonly sector: string;
}

export type LogEntry<T = unknown> = GameEvent<T> | Gap;

export function isEvent<T>(entry: LogEntry, type: EventType<T>): entry is GameEvent<T> {
  return entry.kind === "event" && entry.name === type.name;
}

/** A frame, a state or both, which a mirror has taken. */
export interface Update {
  readonly mirror: Mirror;
  readonly frame: Frame | undefined;
  readonly state: Controlled | undefined;
  /** The frame's events that no earlier watch has brought. */
  readonly fresh: ReadonlySet<Frame["events"][number]>;
  /** The whole message. */
  readonly bytes: Uint8Array;
}

interface Watched {
  readonly mirror: Mirror;
  holders: number;
  /** As in a Watch message. */
  resume: number;
  failures: number;
  timer?: ReturnType<typeof setTimeout> | undefined;
}

/** How many handoffs are remembered, so that one which both sectors tell of is reported once. */
const maxReported = 4096;

/** Keeps the mirrors of the watched sectors filled. */
export class Watches {
  readonly entries = new Listeners<LogEntry>();
  /** Hears before the frame's state is applied, so a tree that has left can still be read. */
  readonly moves = new Listeners<{ mirror: Mirror; move: Move }>();
  /** Hears before a snapshot is applied, so what that lacks can still be read. */
  readonly snapshots = new Listeners<{ mirror: Mirror; frame: Frame }>();
  /** Hears after it is applied, and before the mirror's subscribers do. A frame is `afterGap` if the mirror was not live. */
  readonly frames = new Listeners<{ mirror: Mirror; frame: Frame; changes: ChangeSet; afterGap: boolean }>();
  /** Hears next, and also of a state that has no frame. */
  readonly updates = new Listeners<Update>();
  /** Hears of a sector whose frames have ceased, though the connection holds. */
  readonly ended = new Listeners<string>();
  readonly handoffs = new Listeners<Handoff>();
  /** Follows the mirrors, once it has been asked for. */
  view: View | undefined;
  private readonly sectors = new Map<string, Watched>();
  private readonly reported = new Set<string>();
  /** Each watch asks for the states of the player's entity. */
  private control = false;

  constructor(private readonly connection: Connection) {}

  private of(sector: string): Watched {
    return ensure(this.sectors, sector, () => ({ mirror: new Mirror(sector), holders: 0, resume: 0, failures: 0 }));
  }

  private held(): Watched[] {
    return [...this.sectors.values()].filter((w) => w.holders > 0);
  }

  mirror(sector: string): Mirror {
    return this.of(sector).mirror;
  }

  mirrors(): Mirror[] {
    return this.held().map((w) => w.mirror);
  }

  hold(sector: string): Stop {
    const w = this.of(sector);
    if (w.holders++ === 0) {
      this.sendWatch(w);
      w.mirror.mark("loading");
    }
    let held = true;
    return () => {
      if (!held) return;
      held = false;
      if (--w.holders > 0) return;
      clearTimeout(w.timer);
      w.resume = w.failures = 0;
      this.connection.send({ kind: "unwatch", sector });
      w.mirror.mark("unwatched");
      this.ended.emit(sector);
    };
  }

  private sendWatch(w: Watched): void {
    clearTimeout(w.timer);
    // This goes first, so that no snapshot shows the player's entity without saying so.
    if (this.control) this.connection.send({ kind: "control", sector: w.mirror.sector, on: true });
    this.connection.send({ kind: "watch", sector: w.mirror.sector, resume: w.resume, edits: true });
  }

  setControl(on: boolean): void {
    this.control = on;
    for (const { sector } of this.mirrors()) this.connection.send({ kind: "control", sector, on });
  }

  /** Asks for every sector on a new connection, or for the refused ones when the player's roles have changed. */
  rewatch(which: "all" | "refused"): void {
    for (const w of this.held()) if (which === "all" || w.mirror.status === "refused") this.sendWatch(w);
  }

  /** Asks for a sector again, if that has been refused. */
  retry(sector: string): void {
    const w = this.sectors.get(sector);
    if (w?.mirror.status === "refused") this.sendWatch(w);
  }

  interrupt(): void {
    for (const w of this.held()) {
      clearTimeout(w.timer);
      if (w.mirror.status === "live") w.mirror.mark("stale");
    }
  }

  unwatched({ sector, again, reason }: Unwatched): void {
    const w = this.sectors.get(sector);
    if (!w || w.holders === 0) return;
    clearTimeout(w.timer);
    if (again) w.timer = setTimeout(() => { this.sendWatch(w); }, backoff(this.connection.timing, w.failures++));
    w.mirror.mark(!again ? "refused" : ["live", "stale"].includes(w.mirror.status) ? "stale" : "loading", reason);
    this.ended.emit(sector);
  }

  apply(sector: string, message: Frame | Controlled | undefined, bytes: Uint8Array, outlook?: Outlook): void {
    const [frame, state] = message?.kind === "frame" ? [message] : [message?.frame, message];
    const w = this.sectors.get(sector);
    // Frames of an earlier watch may still be on their way.
    if (!w || w.holders === 0 || (w.mirror.status !== "live" && !frame?.snapshot)) return;
    const { mirror } = w;
    if (!frame) {
      if (outlook) this.view?.apply(mirror, outlook);
      if (state) this.updates.emit({ mirror, frame, state, fresh: new Set(), bytes });
      if (outlook) this.view?.review();
      return;
    }
    const { tick } = frame;
    const afterGap = mirror.status !== "live";
    const commit = mirror.store.prepare(frame);
    clearTimeout(w.timer);
    w.failures = 0;
    // Two watches in a row may resume at one event. Numbers go back only if the server has lost its store.
    const events = frame.events.filter((e) => e.number === 0 || e.number >= w.resume || frame.lastEvent + 1 < w.resume);
    w.resume = frame.lastEvent + 1;

    if (frame.gap) this.entries.emit({ kind: "gap", sector });
    for (const { number, type, value } of events) this.entries.emit({ kind: "event", name: type.name, payload: value, sector, number, tick });
    // An instance admits a player once their tree is there.
    for (const move of frame.moves) if (move.kind === "delivered") this.retry(move.other);
    for (const move of frame.moves) this.moves.emit({ mirror, move });
    // A listener may have ended the watch, which empties the mirror and forgets where to resume.
    if (w.resume !== 0) {
      if (frame.snapshot) this.snapshots.emit({ mirror, frame });
      const roots = this.view?.prepare(mirror, frame);
      const changes = commit();
      Object.assign(mirror.head, { status: this.connection.ended ? "stale" : "live", reason: "", tick, time: frame.time / 1000 });
      if (roots) this.view?.apply(mirror, outlook, { frame, changes, roots });
      this.frames.emit({ mirror, frame, changes, afterGap });
      if (this.updates.size > 0) this.updates.emit({ mirror, frame, state, fresh: new Set(events), bytes });
      mirror.publish(changes);
      this.view?.review();
    }
    for (const move of frame.moves) this.report(sector, move);
  }

  private report(sector: string, { kind, entity, other, there }: Move): void {
    if ((kind !== "arrived" && kind !== "delivered") || entity === 0 || there === 0) return;
    const near = { sector, entity };
    const far = { sector: other, entity: there };
    const handoff = kind === "arrived" ? { from: far, to: near } : { from: near, to: far };
    const id = JSON.stringify(handoff);
    if (this.reported.delete(id)) return;
    this.reported.add(id);
    for (const oldest of this.reported) {
      if (this.reported.size <= maxReported) break;
      this.reported.delete(oldest);
    }
    this.handoffs.emit(handoff);
  }
}
