// This follows pilot.go in the Go package internal/replication/pilot, and test/pilot.test.ts holds it to that. Times are in milliseconds.
import type { Controlled } from "../wire/controlled.js";
import { Pacer } from "./pacer.js";

/** How far at most a new stream lies above the last. The distance is random, so that two clients which claim at once do not share one. */
const streamSpread = 2 ** 20;
/** How far the server lets a stream rise. */
const maxStreamRise = 2 ** 32;
/** How long an entity that has left is waited for, once its old sector has forgotten it. */
const transitPatience = 2000;
/** How long the window stays full, while the entity is stopped, before its inputs count as lost. */
const stuckPatience = 1000;

/** What was sampled for one tick. */
export interface Input {
  readonly number: number;
  readonly value: Uint8Array;
  /** When the picture that the player had was drawn. */
  readonly shown: number;
  /** The time that it stands for, which is evenly spaced unless it is taken early, and when the next is due. */
  readonly at: number;
  readonly until: number;
}

/** Orders two states by how far they have got. */
const compare = (a: Controlled, b: Controlled) => a.stream - b.stream || a.consumed - b.consumed;

/** One client's stream of inputs. It knows which sector has the player's entity, when an input is due and which must be sent. It has no clock. */
export class Pilot {
  status: "searching" | "active" | "yielded" = "searching";
  /** The last state in which the sector that the pilot goes by had the entity. In transit, that is the one which it has left. */
  home: Controlled | undefined;
  /** The sector that the entity is on its way to, or empty. */
  bound = "";
  /** The last stream that this pilot has started, or 0. */
  stream = 0;
  /** The inputs that the server is not known to have used. */
  pending: Input[] = [];

  private readonly window: number;
  private readonly pacer: Pacer;
  /** The last state of each sector that has sent any. */
  private readonly latest = new Map<string, Controlled>();
  private leftAt = 0;
  private consumed = 0;
  /** How many of `pending` have gone to home. */
  private sent = 0;

  constructor(readonly tick: number) {
    // The server counts in whole nanoseconds.
    this.window = Math.min(Math.max(Math.floor(1.5e9 / Math.round(tick * 1e6)), 16), 256);
    this.pacer = new Pacer(tick);
  }

  /** Takes a sector's state. Afterwards `home` may be that one or, if the news of a handoff has come in the wrong order, an earlier one. */
  observe(now: number, s: Controlled): void {
    const { home } = this;
    const atHome = s.sector === home?.sector;
    this.latest.set(s.sector, s);
    if (s.status === "here") {
      if (atHome || this.prefers(s)) this.adopt(now, s);
    } else if (s.status === "left" && (!home || atHome || (s.sector === this.bound && compare(s, home) >= 0))) {
      this.bound = this.destination(s);
      this.leftAt = now;
      this.lookElsewhere(now);
    } else if (atHome && this.bound === "") {
      this.abandonHome(now);
    }
  }

  /** Is told by another sector that the entity has arrived there from home, which may not have said so yet. */
  departed(now: number, to: string): void {
    if (!this.home) return;
    this.bound = to;
    this.leftAt = now;
  }

  /** Is told that a sector is watched no more. */
  forget(now: number, sector: string): void {
    this.latest.delete(sector);
    if (sector === this.home?.sector) this.abandonHome(now);
  }

  /** Is told that the connection has gone. It drops the unconsumed inputs, and is bound for where it last expected the entity. */
  interrupt(): void {
    this.latest.clear();
    this.bound ||= this.home?.sector ?? "";
    this.search();
  }

  /** Has all the unconsumed inputs sent again, as they must be when the watch of home has begun anew. */
  resend(): void {
    this.sent = 0;
  }

  /** Reports whether an input should be sampled. It may give up a stream or an entity that it has waited for too long. */
  due(now: number): boolean {
    if (now >= this.transitDeadline) this.abandonHome(now);
    if (this.home && now >= this.stuckDeadline) this.claim(now, this.home);
    return this.hasRoom && now >= this.pacer.dueAt;
  }

  /** When to ask `due` again, or Infinity if only a state can change its answer. */
  get nextDue(): number {
    return this.hasRoom ? this.pacer.dueAt : Math.min(this.transitDeadline, this.stuckDeadline);
  }

  /** Has the next input due at once, unless the last has been taken early and its time has yet to come. */
  hurry(now: number): void {
    this.pacer.hurry(now);
  }

  /** Takes the input that was due. */
  add(now: number, shown: number, value: Uint8Array): Input {
    const at = this.pacer.advance(now);
    const input = { number: this.consumed + this.pending.length + 1, value, shown, at, until: this.pacer.next };
    this.pending.push(input);
    return input;
  }

  /** Returns the inputs that have not been sent to home. */
  take(): Input[] {
    const unsent = this.pending.slice(this.sent);
    this.sent = this.pending.length;
    return unsent;
  }

  private get hasRoom(): boolean {
    return this.status === "active" && this.pending.length < this.window;
  }

  private get transitDeadline(): number {
    const forgotten = this.home && this.bound !== "" && this.latest.get(this.home.sector)?.status === "none";
    return forgotten ? this.leftAt + transitPatience : Infinity;
  }

  private get stuckDeadline(): number {
    const stuck = this.status === "active" && !this.hasRoom && this.bound === "" && this.home?.stopped;
    return stuck ? this.pacer.next + stuckPatience : Infinity;
  }

  /** Returns where an entity that has left is bound for, past the sectors that have said that it has left them too. */
  private destination(first: Controlled): string {
    let left = first;
    // The way may lead round in a circle.
    for (let hops = 0; hops < this.latest.size; hops++) {
      const next = this.latest.get(left.to);
      if (next?.status !== "left" || compare(next, left) < 0) break;
      left = next;
    }
    return left.to;
  }

  /** Reports whether a state in which another sector has the entity is later than what home has said. */
  private prefers(s: Controlled): boolean {
    const { home } = this;
    if (!home) return true;
    if (this.bound !== "" || this.latest.get(home.sector) !== home) return s.stream !== home.stream || s.consumed >= home.consumed;
    return compare(s, home) > 0;
  }

  /** Goes by another sector that has said that it has the entity, and reports whether there is one. */
  private lookElsewhere(now: number): boolean {
    const others = [...this.latest.values()].filter((s) => s.sector !== this.home?.sector && s.status === "here" && this.prefers(s));
    const [best] = others.sort((a, b) => compare(b, a));
    if (best) this.adopt(now, best);
    return best !== undefined;
  }

  private abandonHome(now: number): void {
    if (!this.lookElsewhere(now)) this.search();
  }

  private search(): void {
    this.status = "searching";
    this.home = undefined;
    this.dropPending();
  }

  /** Goes by a state in which a sector has the entity. */
  private adopt(now: number, s: Controlled): void {
    const moved = s.sector !== this.home?.sector || s.entity !== this.home.entity || this.bound !== "";
    const used = s.consumed - this.consumed;
    this.home = s;
    this.bound = "";
    if (this.stream !== 0 && s.stream > this.stream && !s.stopped) {
      this.status = "yielded";
      this.dropPending();
    } else if (this.status !== "active" || s.stream > this.stream) {
      this.claim(now, s);
    } else if (s.stream !== this.stream) {
      // It is another entity, or its sector has lost the stream in a crash. Otherwise the first input has yet to arrive.
      if (moved || this.consumed > 0) this.claim(now, s);
    } else if (used < 0 || used > this.pending.length) {
      this.claim(now, s); // A crash has rewound the stream, or another client has chosen the same.
    } else {
      this.consumed = s.consumed;
      this.pending.splice(0, used);
      this.sent = Math.max(this.sent - used, 0);
      if (moved) this.resend();
      else if (!s.stopped) this.pacer.observe(now, s.slack);
    }
  }

  /** Starts a stream that replaces the entity's. */
  private claim(now: number, s: Controlled): void {
    const refused = this.stream - s.stream > maxStreamRise - streamSpread;
    const last = refused ? s.stream : Math.max(this.stream, s.stream);
    this.status = "active";
    this.stream = last + 1 + Math.floor(Math.random() * streamSpread);
    this.consumed = 0;
    this.dropPending();
    this.pacer.restart(now);
  }

  private dropPending(): void {
    this.pending = [];
    this.sent = 0;
  }
}
