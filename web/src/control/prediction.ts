import type { Connection } from "../connection.js";
import type { ComponentType } from "../descriptor.js";
import type { Local } from "../geom.js";
import { ChangeSet, Store } from "../store.js";
import { ensure } from "../table.js";
import type { Place, Update } from "../watches.js";
import { indexOf } from "../wire/frame.js";
import { decodeValue, type Entity } from "../wire/value.js";
import { World } from "../world.js";
import type { Input, Pilot } from "./pilot.js";
import type { Correction, PredictedBody, Predictor, Progress } from "./predictor.js";

/**
 * Whether the controlled entity is predicted, which it is only while this is `on`. It is `none` if there is no module, and
 * `off` by `Controller.setPrediction`. A module is `mismatched` if its steps or types are not the server's, and has `failed` if it
 * could not be loaded or has crashed. Those two are final, and the console says what to do.
 */
export type PredictionStatus = "none" | "loading" | "on" | "off" | "mismatched" | "failed";

/** A predicted entity. Until the server's is known, its id is negative. */
export interface Predicted extends Place {
  readonly serial: number;
  readonly gone: boolean;
  /** Has this entity alone, with its predicted values. */
  readonly world: World;
  /** The names of the predicted components that it does not have. */
  readonly lacks: readonly string[];
}

interface Bodies {
  readonly bodies: readonly Predicted[];
  /** Two with one id are in different sectors. */
  readonly byId: ReadonlyMap<Entity, readonly Predicted[]>;
}

/** What a prediction needs of the control that it belongs to. */
export interface Owner {
  /** Returns the sector's time that was being drawn when an input was sampled. */
  seen(sector: string, input: Input): number;
  /** Returns the position of the inputs' type in the manifest. */
  inputType(): number;
  effect(name: string, payload: unknown, sector: string): void;
}

/** Keeps a predictor in step with a pilot, from whenever it has loaded until it fails. Without one, every method does nothing. */
export class Prediction {
  enabled = true;
  /** The distance above which an error is not eased, or 0. */
  teleport = 0;
  corrections = 0;
  lastCorrection: Correction | undefined;

  private phase: Exclude<PredictionStatus, "off"> = "none";
  private predictor: Predictor | undefined;
  /** What the steps of each of the module's inputs hash to, once it has had a welcome. */
  private stepHashes: readonly number[] | undefined;
  /** The sectors that the predictor has had a snapshot of. */
  private readonly mirrored = new Set<string>();
  /** What the predictor was last reconciled with. It is undefined while that is stopped. */
  private basis: { home: NonNullable<Pilot["home"]>; stream: number; enabled: boolean } | undefined;
  /** Is dropped by any call that may change the bodies. */
  private cached: Bodies | undefined;

  constructor(private readonly connection: Connection, private readonly owner: Owner) {}

  get status(): PredictionStatus {
    return this.phase === "on" && !this.enabled ? "off" : this.phase;
  }

  /** Resolves when the predictor is ready for snapshots, or has failed. */
  async load(loading: Promise<Predictor>): Promise<void> {
    this.phase = "loading";
    try {
      const predictor = await loading;
      if (this.status !== "loading") return;
      this.predictor = predictor;
      if (this.connection.state.status === "open") this.welcome();
    } catch (error) {
      if (this.status === "loading") this.end("failed", "the predictor could not be loaded, so the game runs without prediction:", error);
    }
  }

  /** Lets go of the predictor for good. */
  close(): void {
    this.predictor = this.basis = this.cached = undefined;
    this.phase = "none";
  }

  /** Gives the predictor the open connection's welcome. */
  welcome(): void {
    this.mirrored.clear();
    this.basis = undefined;
    const hash = this.change((predictor) => predictor.welcome(this.connection.welcome));
    if (typeof hash === "string") this.mismatch(hash);
    else this.stepHashes = hash;
  }

  /** Passes on a message, and returns the positions of its frame's events that have been given as effects. */
  receive(now: number, { mirror: { sector }, frame, state, bytes }: Update): number[] {
    if (!this.predictor) return [];
    if (state?.stepHash && !this.stepHashes?.includes(state.stepHash)) {
      this.mismatch("its steps differ");
      return [];
    }
    if (frame?.snapshot) this.mirrored.add(sector);
    if (!this.mirrored.has(sector)) return [];
    if (state) this.phase = "on";
    return this.change((predictor) => predictor.receive(now, bytes)) ?? [];
  }

  /** Is told that a sector is watched no more. */
  forget(sector: string): void {
    if (this.mirrored.delete(sector)) this.change((predictor) => { predictor.forget(sector); });
  }

  /** Reconciles if the pilot's state or stream has changed, and stops predicting if that steers nothing. */
  follow(now: number, { status, home, stream, pending }: Pilot): void {
    const { basis, enabled } = this;
    if (status !== "active" || !home || !this.mirrored.has(home.sector) || !this.predictor) {
      this.basis = undefined;
      if (basis) this.change((predictor) => { predictor.stop(); });
      return;
    }
    if (basis?.home === home && basis.stream === stream && basis.enabled === enabled) return;
    this.basis = { home, stream, enabled };
    this.report(home.sector, this.change((predictor) => predictor.reconcile(now, home.sector, stream, enabled, this.teleport)));
    // A predictor that has only just begun has missed the inputs that are on their way.
    if (!basis) for (const input of pending) this.step(input);
  }

  step(input: Input): void {
    const sector = this.basis?.home.sector;
    if (sector === undefined) return;
    this.report(sector, this.change((predictor) => predictor.step(this.owner.inputType(), input, this.owner.seen(sector, input))));
  }

  /** Returns the controlled entity and its spawns. The list is the same until the next step or message. */
  bodies(): readonly Predicted[] {
    return this.current().bodies;
  }

  /** Returns the body that is drawn in place of an entity. */
  find({ sector, entity }: Place): Predicted | undefined {
    return this.current().byId.get(entity)?.find((body) => body.sector === sector);
  }

  /** Returns an entity's component as it is predicted, or else as a world has it. */
  get<T>(world: World, place: Place, type: ComponentType<T>): T | undefined {
    const body = this.find(place);
    if (body?.lacks.includes(type.name)) return undefined;
    return body?.world.get(place.entity, type) ?? world.get(place.entity, type);
  }

  pose({ serial }: Predicted, now: number): Local | undefined {
    return this.use((predictor) => predictor.pose(serial, now));
  }

  private current(): Bodies {
    if (this.cached) return this.cached;
    const bodies = this.use((predictor) => predictor.bodies().map((body) => this.decode(body))) ?? [];
    const byId = new Map<Entity, Predicted[]>();
    for (const body of bodies) ensure(byId, body.entity, () => []).push(body);
    this.cached = { bodies, byId };
    return this.cached;
  }

  private decode({ serial, sector, entity: known, gone, values, lacks }: PredictedBody): Predicted {
    const entity = known || -1 - serial;
    const store = new Store();
    const changes = new ChangeSet();
    store.ids.set(indexOf(entity), entity);
    for (const { type: position, value } of values) {
      const type = this.connection.manifest[position];
      if (type) store.set(type, entity, decodeValue(type.schema, value), changes);
    }
    return { serial, sector, entity, gone, world: new World(store), lacks: lacks.map((position) => this.connection.manifest[position]?.name ?? "") };
  }

  private report(sector: string, progress: Progress | undefined): void {
    if (!progress) return;
    if (progress.corrections > this.corrections) this.lastCorrection = progress.last;
    this.corrections = progress.corrections;
    for (const { type: position, value } of progress.effects) {
      const type = this.connection.manifest[position];
      if (type) this.owner.effect(type.name, decodeValue(type.schema, value), sector);
    }
  }

  /** Makes a call after which the bodies may differ. */
  private change<T>(call: (predictor: Predictor) => T): T | undefined {
    this.cached = undefined;
    return this.use(call);
  }

  private use<T>(call: (predictor: Predictor) => T): T | undefined {
    try {
      return this.predictor && call(this.predictor);
    } catch (error) {
      this.end("failed", "the predictor has crashed, so the game goes on without prediction:", error);
      return undefined;
    }
  }

  private mismatch(reason: string): void {
    this.end("mismatched", `the predictor does not match the server, as ${reason}, so the game runs without prediction. ` +
      "Reload the page. If that does not help, build the module again with web.BuildPredictor, from the source that the server was built from.");
  }

  private end(phase: "mismatched" | "failed", message: string, ...details: unknown[]): void {
    this.close();
    this.phase = phase;
    console.error(`orrery: ${message}`, ...details);
  }
}
