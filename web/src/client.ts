import { Calls, mismatch } from "./calls.js";
import { Connection, type ConnectionOptions, type ConnectionState } from "./connection.js";
import type { CommandType, Descriptor, EventType, RequestType } from "./descriptor.js";
import { Follower } from "./follower.js";
import { Listeners, type Stop } from "./listeners.js";
import type { Mirror } from "./mirror.js";
import { Watches, isEvent, type GameEvent, type Handoff, type LogEntry, type Place } from "./watches.js";
import type { Message, Welcome } from "./wire/message.js";

export interface ClientOptions extends ConnectionOptions {
  /** The generated module's `types`. If the server lacks one or has changed it, the client stops as outdated. */
  readonly types: readonly Descriptor[];
}

/** What the server says of the player and the game. */
export type Session = Omit<Welcome, "kind">;

/** Where a command goes: to a sector, or to the one that has the entity with a key. Beside a key, the sector is where to try first. */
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
  private readonly calls: Calls;
  private readonly sessions = new Listeners<Session>();
  private current: Session | undefined;

  constructor(private readonly options: ClientOptions) {
    this.connection = new Connection(options, (message) => { this.receive(message); });
    this.watches = new Watches(this.connection);
    this.calls = new Calls(this.connection);
    this.connection.changes.add(({ status, reason }) => {
      if (status === "open") {
        this.watches.renew("all");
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

  /** Resolves once the connection is open, and rejects if it ends for good first. */
  ready(): Promise<Session> {
    return new Promise((resolve, reject) => {
      const check = () => {
        const { status, reason } = this.state;
        if (status === "open" && this.current) resolve(this.current);
        else if (this.connection.ended) reject(new Error(`the connection is ${status}${reason && ": "}${reason}`));
        else return;
        stop();
      };
      const stop = this.onState(check);
      check();
    });
  }

  /** Ends the connection for good, and rejects the calls that are waiting. The mirrors keep what they have. */
  close(): void {
    this.connection.stop({ status: "closed", reason: "" });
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

  /** Looks for a key in the live mirrors. */
  find(key: string): Place | undefined {
    const mirror = this.mirrors().find((m) => m.status === "live" && m.find(key) !== 0);
    return mirror && { sector: mirror.sector, entity: mirror.find(key) };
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
   * Sends a command, which is applied at most once however often it must be resent. The promise resolves, with the
   * handler's result if there is one, once the watched mirrors show the effect. It rejects with a CallError, or with a
   * TypeError if the value does not fit the type. Do not change the value meanwhile.
   */
  async command<T>(type: CommandType<T>, value: NoInfer<T>, to: Address, options: CallOptions = {}): Promise<unknown> {
    const key = to.key ?? "";
    const sector = to.sector ?? this.find(key)?.sector ?? (await this.locate(key, options));
    return (await this.calls.start({ type, value, sector, key, signal: options.signal })).value;
  }

  /** Asks a sector a read-only question. It fails as a command does. */
  async request<T, A>(type: RequestType<T, A>, value: NoInfer<T>, sector: string, options: CallOptions = {}): Promise<A> {
    return (await this.calls.start({ type, value, sector, key: "", signal: options.signal })).value as A;
  }

  /** Asks which sector has the entity with a key. It rejects with a CallError if the server knows of none. */
  async locate(key: string, options: CallOptions = {}): Promise<string> {
    return (await this.calls.start({ sector: "", key, signal: options.signal })).reason;
  }

  private receive(message: Message): void {
    switch (message.kind) {
      case "welcome":
        this.welcome(message);
        break;
      case "frame":
        this.watches.apply(message);
        break;
      case "result":
      case "answer":
        this.calls.settle(message);
        break;
      case "unwatched":
        this.watches.unwatched(message);
        break;
      case "roles":
        this.watches.renew("refused");
        if (this.current) this.sessions.emit((this.current = { ...this.current, roles: message.roles }));
        break;
      case "heartbeat":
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
    this.current = welcome;
    this.calls.lead = welcome.clockMicros - Date.now() * 1000;
    this.connection.opened();
    this.sessions.emit(welcome);
  }
}
