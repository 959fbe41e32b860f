import { mismatch } from "../calls.js";
import type { Client } from "../client.js";
import type { ComponentType, EventType, InputType } from "../descriptor.js";
import { Listeners, type Stop } from "../listeners.js";
import { ensure } from "../table.js";
import type { Place, Update } from "../watches.js";
import { encodeValue } from "../wire/value.js";
import { ModulePredictor, instantiate } from "./module.js";
import { Pilot, type Input } from "./pilot.js";
import { Prediction, type PredictionStatus } from "./prediction.js";
import type { Correction, Predictor } from "./predictor.js";

export interface ControlOptions {
  /**
   * The address, or the bytes, of the module that `web.BuildPredictor` has built. A page that takes `game.js` from a
   * `web.Handler` with `web.Predictor` needs none. A Content-Security-Policy must allow `'wasm-unsafe-eval'`.
   */
  readonly predictor?: string | URL | Uint8Array;
  /** @internal Stands in for the module. */
  readonly load?: () => Promise<Predictor>;
}

/**
 * Whether inputs flow, which they do only while this is `active`. A control is `searching` while the connection is down, or no
 * watched sector has an entity of the player's. It has `yielded` to a newer control of that player, as in another tab,
 * until that one sends no more. It is `stopped` for good by `stop`.
 */
export type ControlStatus = "searching" | "active" | "yielded" | "stopped";

/** Something to show or play once, such as a muzzle flash. */
export interface Effect<T = unknown> {
  readonly payload: T;
  /** The sector that the payload's entities belong to. */
  readonly sector: string;
  /** It comes from this client's own step, ahead of the server, which may yet decide otherwise. */
  readonly predicted: boolean;
}

/** How many bytes an input may have. */
const maxInputSize = 256;
/**
 * For how many milliseconds a claim on a sector outlasts the need for it. So the entity's last events and spawns there are
 * seen, and one that walks along a border does not cost a snapshot at each crossing.
 */
const lingerTime = 2000;

/** Steers the entity that has the player's `game.Controller`, through handoffs and reconnections. `Client.control` makes one. */
export class Controller {
  /** @internal */
  readonly ahead: Prediction;
  private pilot: Pilot | undefined;
  private stopped = false;
  /** The claims on the sectors that have the entity, are about to or lately did. */
  private readonly held = new Map<string, { readonly stop: Stop; neededAt: number }>();
  private readonly stops: Stop[];
  private readonly effects = new Listeners<Effect & { name: string }>();
  /** The effects that wait until the control is at rest, as their listeners may call it. */
  private readonly waiting: (Effect & { name: string })[] = [];
  private readonly changes = new Listeners<undefined>();
  /** What the listeners of `changes` last heard of. */
  private announced = "";
  private timer: ReturnType<typeof setTimeout> | undefined;
  /** When the timer fires, or Infinity. */
  private wakeAt = Infinity;
  /** Is set within `update`, which a sampler or a listener may lead back to. */
  private updating = false;
  /** The last sample has failed, and that has been logged. */
  private failing = false;

  /** @internal It watches the sector `start` until it has found the entity. */
  constructor(private readonly client: Client, private readonly type: InputType, private readonly sample: () => unknown, options: ControlOptions, start?: string) {
    const { connection, watches } = client;
    this.ahead = new Prediction(connection, {
      seen: (sector, input) => this.seen(sector, input),
      inputType: () => this.inputType(),
      effect: (name, payload, sector) => this.waiting.push({ name, payload, sector, predicted: true }),
    });
    this.stops = [
      watches.updates.add((update) => { this.receive(update); }),
      watches.ended.add((sector) => { this.forget(sector); }),
      connection.changes.add(() => { this.connectionChanged(); }),
    ];
    watches.setControl(true);
    if (start !== undefined) this.hold(start, performance.now());
    this.connectionChanged();

    if (this.status === "stopped") return;
    const source = options.predictor ?? type.predictor;
    const loading = options.load?.() ?? (source === undefined ? undefined : instantiate(source).then((exchange) => new ModulePredictor(exchange)));
    if (loading) void this.ahead.load(loading).then(() => { this.loaded(); });
  }

  get status(): ControlStatus {
    return this.stopped ? "stopped" : (this.pilot?.status ?? "searching");
  }

  /** Where the entity is or, between two sectors, where it was. `motion.pose` takes this. It is undefined while searching. */
  get place(): Place | undefined {
    const home = this.pilot?.home;
    return home && { sector: home.sector, entity: home.entity };
  }

  get prediction(): PredictionStatus {
    return this.ahead.status;
  }

  /** Turns prediction off and on, at any time. Without it inputs still flow, and the entity is interpolated like any other. */
  setPrediction(on: boolean): void {
    this.ahead.enabled = on;
    this.update();
  }

  /** How often the server's state has differed from what was predicted. It rises only when a step depends on what the client does not know. */
  get corrections(): number {
    return this.ahead.corrections;
  }

  get lastCorrection(): Correction | undefined {
    return this.ahead.lastCorrection;
  }

  /** Returns one of the entity's components: as of the last input if it is predicted, or else as the mirror has it. */
  predicted<T>(type: ComponentType<T>): T | undefined {
    const { place } = this;
    return place && this.ahead.get(this.client.mirror(place.sector), place, type);
  }

  /**
   * Calls a listener once for each event of a type: at once if this client's step emits it, and otherwise when it comes from
   * a watched sector. Neither a replay nor the server's copy of a predicted one is heard, unless the module has failed in
   * between. Use `client.onEvent` for what must be a fact.
   */
  onEffect<T>(type: EventType<T>, listener: (effect: Effect<T>) => void): Stop {
    return this.effects.add(({ name, ...effect }) => { if (name === type.name) listener(effect as Effect<T>); });
  }

  /** Calls a listener when `status`, `place`, `prediction` or `corrections` changes. */
  subscribe(listener: () => void): Stop {
    return this.changes.add(listener);
  }

  /**
   * Takes the next input at once. Call it when a key goes down, so that this shows without the wait for the next tick. It gains
   * no speed, as the input after it comes that much later, and it does nothing while the last input is ahead of its time.
   */
  sampleNow(): void {
    this.pilot?.hurry(performance.now());
    this.update();
  }

  /** Stops sampling and predicting, and gives up the claims on sectors. The server soon stops the entity. */
  stop(): void {
    if (this.stopped) return;
    this.stopped = true;
    this.pilot = undefined;
    clearTimeout(this.timer);
    this.ahead.close();
    for (const stop of this.stops) stop();
    this.client.watches.setControl(false);
    for (const { stop } of this.held.values()) stop();
    this.held.clear();
    this.announce();
  }

  /** @internal Samples the inputs that are due. A drawing loop calls it, so that what it draws never waits for a timer. */
  poll(): void {
    if (performance.now() >= this.wakeAt) this.update();
  }

  private connectionChanged(): void {
    const { connection, session } = this.client;
    if (connection.ended) {
      this.stop();
      return;
    }
    if (connection.state.status !== "open" || !session) {
      this.pilot?.interrupt();
      this.update();
      return;
    }
    const reason = mismatch(connection.manifest, this.type);
    if (reason) {
      connection.stop({ status: "outdated", reason });
      return;
    }
    if (this.pilot?.tick !== session.tickInterval) this.pilot = new Pilot(session.tickInterval);
    this.ahead.welcome();
  }

  private loaded(): void {
    // The predictor's mirrors start from snapshots.
    if (this.prediction === "loading") this.client.watches.rewatch("all");
    this.update();
  }

  private receive(update: Update): void {
    const now = performance.now();
    const { mirror: { sector }, frame, state, fresh } = update;
    const repeats = this.ahead.receive(now, update);
    for (const [position, event] of frame?.events.entries() ?? []) {
      if (fresh.has(event) && !repeats.includes(position)) this.waiting.push({ name: event.type.name, payload: event.value, sector, predicted: false });
    }
    const from = this.place;
    const arrival = frame?.moves.find((move) => move.kind === "arrived" && move.entity === state?.entity);
    if (arrival && arrival.other === from?.sector && arrival.there === from.entity) this.pilot?.departed(now, sector);
    const before = this.pilot?.home;
    const left = Boolean(this.pilot?.bound);
    if (state) this.pilot?.observe(now, state);
    const to = this.place;
    if (frame?.snapshot && sector === to?.sector) this.pilot?.resend();
    // Otherwise control has passed to another entity, and the first may well stay.
    const handedOff = left || this.pilot?.home?.stream === before?.stream;
    if (from && to && from.sector !== to.sector && handedOff) this.client.crossings.emit({ from, to });
    this.update();
  }

  private forget(sector: string): void {
    this.pilot?.forget(performance.now(), sector);
    this.ahead.forget(sector);
    this.update();
  }

  /** Brings everything up to the pilot and the clock, and then tells the listeners. */
  private update(): void {
    if (this.updating || this.stopped) return;
    this.updating = true;
    try {
      if (this.pilot) this.drive(this.pilot, performance.now());
    } finally {
      this.updating = false;
    }
    for (const effect of this.waiting.splice(0)) this.effects.emit(effect);
    this.announce();
  }

  private drive(pilot: Pilot, now: number): void {
    const hidden = typeof document !== "undefined" && document.hidden;
    let due = pilot.due(now);
    this.ahead.follow(now, pilot);
    while (due && !hidden) {
      const value = this.takeSample();
      if (!value) break;
      this.ahead.step(pilot.add(now, now - (this.client.motions.at(-1)?.pictureAge ?? 0), value));
      due = pilot.due(now);
    }
    if (this.pilot !== pilot) return; // The sampler has stopped the control.
    this.send(pilot);
    this.wake(now, due ? now + pilot.tick : pilot.nextDue);
    this.keepWatches(pilot, now);
  }

  private takeSample(): Uint8Array | undefined {
    try {
      const schema = this.client.connection.manifest[this.inputType()]?.schema;
      const value = schema && encodeValue(schema, this.sample(), this.type.name);
      if (value && value.length > maxInputSize) throw new RangeError(`it has ${value.length} bytes, and the limit is ${maxInputSize}`);
      this.failing = false;
      return value;
    } catch (error) {
      if (!this.failing) console.error(`orrery: the zero input is sent while sampling ${this.type.name} fails:`, error);
      this.failing = true;
      return new Uint8Array(); // No bytes stand for the zero input.
    }
  }

  private send(pilot: Pilot): void {
    const unsent = pilot.take();
    const [first] = unsent;
    if (!first || !pilot.home) return;
    const { sector } = pilot.home;
    const inputs = unsent.map((input) => ({ viewTime: 1 + Math.round(this.seen(sector, input) * 1000), value: input.value }));
    this.client.connection.send({ kind: "inputs", sector, stream: pilot.stream, type: this.inputType(), first: first.number, inputs });
  }

  private wake(now: number, at: number): void {
    if (at === this.wakeAt) return;
    clearTimeout(this.timer);
    this.wakeAt = at;
    if (at === Infinity) return;
    this.timer = setTimeout(() => {
      this.wakeAt = Infinity;
      this.update();
    }, Math.ceil(at - now));
  }

  private inputType(): number {
    return this.client.connection.manifest.findIndex(({ kind, name }) => kind === "input" && name === this.type.name);
  }

  /** Returns the sector's time that was last drawn when an input was sampled. A page with no Motion draws the mirror. */
  private seen(sector: string, { shown }: Input): number {
    const ago = performance.now() - shown;
    return Math.max(0, this.client.motions.at(-1)?.timeDrawn(sector, ago) ?? this.client.mirror(sector).time - ago);
  }

  /** Watches the sectors that the pilot needs, and gives up those that it has not needed for a while. */
  private keepWatches(pilot: Pilot, now: number): void {
    // While it searches, the entity is likeliest to show where it has lately been.
    const needed = pilot.home ? [pilot.home.sector] : [...this.held.keys()];
    if (pilot.bound !== "") needed.push(pilot.bound);
    for (const sector of needed) this.hold(sector, now);
    for (const [sector, { stop, neededAt }] of this.held) {
      if (now - neededAt <= lingerTime) continue;
      this.held.delete(sector);
      stop();
    }
  }

  private hold(sector: string, now: number): void {
    ensure(this.held, sector, () => ({ stop: this.client.watch(sector).stop, neededAt: now })).neededAt = now;
  }

  private announce(): void {
    const state = JSON.stringify([this.status, this.place, this.prediction, this.corrections]);
    if (state === this.announced) return;
    this.announced = state;
    this.changes.emit(undefined);
  }
}
