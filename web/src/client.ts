import { CallError, Calls, mismatch } from "./calls.js";
import { Connection, type ConnectionOptions, type ConnectionState } from "./connection.js";
import { Controller, type ControlOptions } from "./control/controller.js";
import type { CommandType, Descriptor, EventType, InputType, RequestType } from "./descriptor.js";
import { Follower } from "./follower.js";
import { Listeners, type Stop } from "./listeners.js";
import type { Mirror } from "./mirror.js";
import type { Motion } from "./motion.js";
import { View } from "./view/view.js";
import { Watches, isEvent, type GameEvent, type Handoff, type LogEntry, type Place } from "./watches.js";
import { decodeRest, type Message, type Welcome } from "./wire/message.js";
import { isRecord } from "./wire/value.js";

export interface ClientOptions extends ConnectionOptions {
  /** The generated module's `types`. If the server lacks one or has changed it, the client stops as outdated. */
  readonly types: readonly Descriptor[];
}

/** What the server says of the player and the game. */
export interface Session {
  readonly player: string;
  readonly roles: readonly string[];
  /** The sectors that the server had when the client connected. */
  readonly sectors: readonly string[];
  readonly surfaces: readonly { readonly name: string; readonly layout: string }[];
  /** The time between two ticks, in milliseconds. */
  readonly tickInterval: number;
}

/**
 * Where a command or a request goes: to a sector, or to the one that has the entity with a key, which `game.Locatable`
 * must allow. Beside a key, the sector is where to try first.
 *
 * Entity ids belong to one sector. So a value that holds one needs `sector`, and is never sent to another: if the key
 * has left, the call rejects as `moved`.
 */
export type Address = { readonly sector: string; readonly key?: string } | { readonly sector?: string; readonly key: string };

export interface CallOptions {
  /** Stops the waiting and resending. It cannot take back a command that has been sent. */
  readonly signal?: AbortSignal;
}

/** A claim on a sector, which is watched while there is any. */
export interface Watch {
  readonly mirror: Mirror;
  readonly stop: Stop;
}

/** One player's connection to a host. It connects at once, and again whenever the connection breaks. */
export class Client {
  /** @internal */
  readonly watches: Watches;
  /** @internal */
  readonly connection: Connection;
  /** @internal The control that was made last, which may have stopped. */
  steering: Controller | undefined;
  /** @internal Hears when that goes by another sector. */
  readonly crossings = new Listeners<Handoff>();
  /** @internal Those that have not stopped, oldest first. */
  motions: Motion[] = [];
  private readonly calls: Calls;
  private readonly sessions = new Listeners<Session>();
  private current: Session | undefined;

  constructor(private readonly options: ClientOptions) {
    this.connection = new Connection(options, (message, bytes) => { this.receive(message, bytes); });
    this.watches = new Watches(this.connection);
    this.calls = new Calls(this.connection);
    this.connection.changes.add(({ status, reason }) => {
      if (status === "open") {
        if (this.watches.view) this.connection.send({ kind: "follow", on: true });
        this.watches.rewatch("all");
        this.calls.resend();
        return;
      }
      this.watches.interrupt();
      if (this.connection.ended) this.calls.abandonAll(reason || `the connection is ${status}`, "all");
    });
  }

  get state(): ConnectionState {
    return this.connection.state;
  }

  /** Is undefined until the first welcome. */
  get session(): Session | undefined {
    return this.current;
  }

  onState(listener: (state: ConnectionState) => void): Stop {
    return this.connection.changes.add(listener);
  }

  /** Calls a listener after each welcome, and when the player's roles change. */
  onSession(listener: (session: Session) => void): Stop {
    return this.sessions.add(listener);
  }

  /** Resolves once the connection is open. It rejects with a CallError that says why not, if that ends for good or the signal aborts. */
  ready({ signal }: CallOptions = {}): Promise<Session> {
    return new Promise((resolve, reject) => {
      const check = () => {
        const { status, reason } = this.state;
        if (status === "open" && this.current) resolve(this.current);
        else if (this.connection.ended || signal?.aborted) reject(new CallError("cancelled", `the connection's status is ${status}${reason && ": "}${reason}`));
        else return;
        stop();
        signal?.removeEventListener("abort", check);
      };
      const stop = this.onState(check);
      signal?.addEventListener("abort", check);
      check();
    });
  }

  /** Ends the connection for good, and rejects the calls that are waiting. The mirrors keep what they have. */
  close(): void {
    this.connection.stop({ status: "closed", reason: "" });
  }

  /**
   * Returns all that the player sees as one world, which is always the same object. From the first call on the player is present, so
   * that their avatar is made or comes back, and the client watches the sectors that they need: those of their avatar, their sights
   * and the entity that they control, and the cells which those reach. In a game with no avatars, watch one sector where they have something.
   */
  view(): View {
    if (this.watches.view) return this.watches.view;
    const view = new View(this, this.calls);
    this.watches.view = view;
    this.connection.send({ kind: "follow", on: true });
    this.watches.rewatch("all"); // The view starts from snapshots.
    return view;
  }

  /** Fills a sector's mirror and keeps it current, across connections, until stopped. */
  watch(sector: string): Watch {
    return { stop: this.watches.hold(sector), mirror: this.mirror(sector) };
  }

  /** Returns a sector's mirror, which is always the same object, and is empty unless the sector is watched. */
  mirror(sector: string): Mirror {
    return this.watches.mirror(sector);
  }

  /** Returns the mirrors of the watched sectors. */
  mirrors(): Mirror[] {
    return this.watches.mirrors();
  }

  /** Returns where a live mirror shows a key, or undefined. Mirrors have keys only if the game calls `game.ReplicateKeys`. */
  lookup(key: string): Place | undefined {
    for (const mirror of this.mirrors()) {
      const entity = mirror.status === "live" ? mirror.lookup(key) : undefined;
      if (entity !== undefined) return { sector: mirror.sector, entity };
    }
    return undefined;
  }

  /** Calls a listener with the watched sectors' events of a type, each before the state that it led to is applied. */
  onEvent<T>(type: EventType<T>, listener: (event: GameEvent<T>) => void): Stop {
    return this.onLog((entry) => { if (isEvent(entry, type)) listener(entry); });
  }

  /** Calls a listener with every event, and with a gap wherever some have been missed. */
  onLog(listener: (entry: LogEntry) => void): Stop {
    return this.watches.entries.add(listener);
  }

  /** Calls a listener once for each handoff into or out of a watched sector. The mirror at `to` may not have the entity yet. */
  onHandoff(listener: (handoff: Handoff) => void): Stop {
    return this.watches.handoffs.add(listener);
  }

  /** Keeps track of an entity, given by its place or key, and watches whichever sector has it. */
  follow(subject: Place | string): Follower {
    return new Follower(this, subject);
  }

  /**
   * Steers the entity that has the player's `game.Controller`, and stops the client's earlier control. Call `view`, or watch the sector
   * where the entity starts; from there on the control watches whichever has it.
   *
   * `sample` is called once a tick, but not while the tab is hidden or the control is not active. A key therefore shows
   * within a tick and a drawn frame, or sooner with `sampleNow`. A press can fall between two samples, so remember it until
   * the next. If `sample` throws, or its value does not fit the type or 256
   * bytes, that is logged and counts as the zero input.
   *
   * With a predictor, a `Motion` draws the entity, what is attached to it and what it spawns ahead of the server. Until
   * that has loaded, and if it fails, they are interpolated. Each input tells the server which moment the newest `Motion`
   * last drew, which is what `SpaceAsSeen` goes back to.
   */
  control<T>(type: InputType<T>, sample: () => NoInfer<T>, options: ControlOptions = {}): Controller {
    const earlier = this.steering;
    // The earlier control may have the only claim on the entity's sector. The new one can take that over.
    const sector = earlier?.place?.sector;
    const claim = sector === undefined ? undefined : this.watch(sector);
    earlier?.stop();
    this.steering = new Controller(this, type, sample, options, sector);
    claim?.stop();
    return this.steering;
  }

  /**
   * Sends a command, which is applied at most once however often it must be resent. The promise resolves, with the
   * handler's result if there is one, once the watched mirrors show the effect. It rejects with a CallError, or with a
   * TypeError if the value does not fit the type or the address. Do not change the value meanwhile.
   *
   * Commands apply in the order given, through retries, reconnections and handoffs. The one exception is that a command
   * with no key does not hold up those for other sectors. One that is rejected or given up does not stop the later ones.
   */
  command<T>(type: CommandType<T>, value: NoInfer<T>, to: Address, options: CallOptions = {}): Promise<unknown> {
    return this.call(type, value, to, options);
  }

  /** Asks a read-only question. It is addressed, and fails, as a command does. */
  request<T, A>(type: RequestType<T, A>, value: NoInfer<T>, to: Address, options: CallOptions = {}): Promise<A> {
    return this.call(type, value, to, options) as Promise<A>;
  }

  /** Asks which sector has the entity with a key. It rejects with a CallError if none has, or `game.Locatable` does not allow it. */
  async locate(key: string, options: CallOptions = {}): Promise<string> {
    return (await this.calls.start({ sector: "", key, signal: options.signal })).reason;
  }

  private async call(type: CommandType | RequestType, value: unknown, to: unknown, { signal }: CallOptions): Promise<unknown> {
    const { sector = "", key = "" } = isRecord(to) ? to : {};
    if (typeof sector !== "string" || typeof key !== "string" || sector + key === "") {
      throw new TypeError(`the address of ${type.name} must be { sector }, { key } or both, as strings`);
    }
    const seenIn = sector === "" ? this.lookup(key)?.sector : undefined;
    return (await this.calls.start({ type, value, sector, key, seenIn, signal })).value;
  }

  private receive(message: Message, bytes: Uint8Array): void {
    switch (message.kind) {
      case "welcome":
        this.welcome(message);
        break;
      case "frame":
      case "controlled":
        this.watches.apply(message.sector, message, bytes);
        break;
      case "followed":
        this.watches.apply(message.sector, decodeRest(message, this.connection.manifest), message.rest, message.outlook);
        break;
      case "avatar":
        this.watches.view?.setAvatar(message.sector, message.key);
        break;
      case "result":
      case "answer":
        this.calls.handleOutcome(message);
        break;
      case "unwatched":
        this.watches.unwatched(message);
        break;
      case "roles":
        this.watches.rewatch("refused");
        if (this.current) this.sessions.emit((this.current = { ...this.current, roles: message.roles }));
        break;
      default: // The connection has dealt with it.
    }
  }

  private welcome(welcome: Welcome): void {
    const reason = this.options.types.map((type) => mismatch(welcome.manifest, type)).find(Boolean);
    if (reason) {
      this.connection.stop({ status: "outdated", reason });
      return;
    }
    // A sector knows a repeated command by its player and id, so under another name it would apply twice.
    if (this.current?.player !== welcome.player) this.calls.abandonAll("the client has reconnected as another player", "in doubt");
    const { player, roles, sectors, surfaces } = welcome;
    const session = (this.current = { player, roles, sectors, surfaces, tickInterval: welcome.tickNanos / 1e6 });
    this.calls.ids.setClock(welcome.clockMicros);
    this.connection.opened();
    this.sessions.emit(session);
  }
}
