import { backoff, type Connection } from "./connection.js";
import type { CommandType, Descriptor, RequestType } from "./descriptor.js";
import { Ids } from "./ids.js";
import { Sequencer, type Sequenced } from "./sequencer.js";
import { ProtocolError } from "./wire/bytes.js";
import { fingerprint, type Manifest } from "./wire/manifest.js";
import type { Outcome } from "./wire/message.js";
import { decodeSchema, type Schema } from "./wire/schema.js";
import { decodeValue, encodeValue, holdsEntity } from "./wire/value.js";

/** Says why a command, request or locate did not succeed. */
export class CallError extends Error {
  override name = "CallError";

  constructor(
    /** A command whose status is `unknown` may have been applied. With any other, it has not been. */
    readonly status: "rejected" | "failed" | "moved" | "unknown" | "cancelled",
    /** The server's text, if it gave the status. For `moved`, it is the sector that has the key. */
    readonly reason: string,
  ) {
    super(status === "moved" ? `the subject has moved to ${reason}, and the value holds an entity of the sector that it left` : reason || status);
  }
}

/** Returns why the server's manifest does not have a type as the client knows it, or undefined if it does. */
export function mismatch(manifest: Manifest, want: Descriptor): string | undefined {
  const have = manifest.find((type) => type.kind === want.kind && type.name === want.name);
  if (have?.fingerprint === want.fingerprint) return undefined;
  return `the ${want.kind} ${want.name} ${have ? "has changed" : "is missing"} on the server`;
}

/** What to send. A locate has no type. */
export interface CallSpec {
  readonly type?: CommandType | RequestType;
  readonly value?: unknown;
  /** The sector that the caller named, or empty. The value's entities belong to it. */
  readonly sector: string;
  readonly key: string;
  /** Where a mirror shows the key. */
  readonly seenIn?: string | undefined;
  readonly signal?: AbortSignal | undefined;
  /**
   * Is for a call that follows the avatar. It gives an address that it has not given before, if there is one, with the value in the
   * ids that hold there. It throws if there are none. A call with no key waits for it.
   */
  readonly follow?: () => Target | undefined;
}

export interface Target {
  readonly sector: string;
  readonly key: string;
  readonly value: unknown;
}

interface Reply {
  readonly reason: string;
  readonly value: unknown;
}

interface PendingCall extends Sequenced {
  spec: CallSpec;
  key: string;
  /** Is set while it waits for `follow`, and gives it up in the end. It holds up the later commands. */
  held?: ReturnType<typeof setTimeout> | undefined;
  readonly complete: (result: Reply | Error) => void;
  bytes?: Uint8Array;
  /** The server has named its sector, which therefore exists. */
  sectorConfirmed: boolean;
  /** How often it has been sent with its id. */
  timesSent: number;
  /** Is set while it backs off. */
  timer?: ReturnType<typeof setTimeout> | undefined;
}

/** The largest value that a server takes, in bytes. */
const maxValue = 64 * 1024;

/** How many milliseconds a call waits for the view to show the avatar, and to show where that has gone. */
const avatarWait = 30_000, crossingWait = 5000;

/** The commands, requests and locates that have no final outcome yet. */
export class Calls {
  readonly ids = new Ids();
  private readonly pending = new Set<PendingCall>();
  /** Has the calls that have been sent on this connection and not answered. */
  private readonly inFlight = new Map<number, PendingCall>();
  private readonly sequencer = new Sequencer<PendingCall>((call) => { this.send(call); });
  private sends = 0;

  constructor(private readonly connection: Connection) {}

  start(spec: CallSpec): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const abort = () => {
        this.abandon(call, "the caller gave up");
        this.dispatch(call);
      };
      const complete = (result: Reply | Error) => {
        clearTimeout(call.timer);
        clearTimeout(call.held);
        spec.signal?.removeEventListener("abort", abort);
        this.pending.delete(call);
        this.sequencer.delete(call);
        this.inFlight.delete(call.id);
        if (result instanceof Error) reject(result);
        else resolve(result);
      };
      const call: PendingCall = {
        spec, complete, key: spec.key, sector: spec.sector || (spec.seenIn ?? ""), sectorConfirmed: spec.sector === "",
        id: 0, after: 0, pinned: false, locatedEarly: false, inFlight: false, sendNumber: 0, timesSent: 0, failures: 0,
      };
      this.pending.add(call);
      if (spec.follow && spec.key === "") this.hold(call, avatarWait, new CallError("cancelled", "the view has no avatar"));
      spec.signal?.addEventListener("abort", abort);
      if (spec.signal?.aborted) abort();
      else if (this.connection.ended) this.abandon(call, `the connection is ${this.connection.state.status}`);
      else this.enqueue(call);
    });
  }

  /** Starts every call afresh on a new connection. */
  resend(): void {
    this.inFlight.clear();
    for (const call of this.pending) {
      clearTimeout(call.timer);
      Object.assign(call, { timer: undefined, locatedEarly: false, inFlight: false, sendNumber: 0, failures: 0 } satisfies Partial<PendingCall>);
      this.prepare(call);
    }
    this.sequencer.sendCommands();
    for (const call of this.pending) if (!isCommand(call)) this.send(call);
  }

  /** Sends on the calls that have waited for the view to show where the avatar is. */
  readdress(): void {
    for (const call of [...this.pending].filter(({ held }) => held !== undefined)) {
      try {
        const target = call.spec.follow?.();
        if (!target) continue;
        clearTimeout(call.held);
        delete call.bytes;
        Object.assign(call, { spec: { ...call.spec, ...target }, key: target.key, held: undefined } satisfies Partial<PendingCall>);
        routeTo(call, target.sector);
        this.prepare(call);
      } catch (error) {
        call.complete(call.sector === "" ? (error as Error) : new CallError("moved", call.sector));
      }
      this.dispatch(call);
    }
  }

  private hold(call: PendingCall, wait: number, otherwise: CallError): void {
    call.held = setTimeout(() => {
      call.complete(otherwise);
      this.dispatch(call);
    }, wait);
  }

  /** Gives up everything, or only the commands that a sector may have applied. */
  abandonAll(reason: string, which: "all" | "in doubt"): void {
    for (const call of this.pending) if (which === "all" || inDoubt(call)) this.abandon(call, reason);
  }

  private abandon(call: PendingCall, reason: string): void {
    call.complete(new CallError(inDoubt(call) ? "unknown" : "cancelled", reason));
  }

  private get open(): boolean {
    return this.connection.state.status === "open";
  }

  private enqueue(call: PendingCall): void {
    this.prepare(call);
    if (!this.pending.has(call)) return;
    if (isCommand(call)) this.sequencer.add(call);
    this.dispatch(call);
  }

  /** Checks a call against the open connection's manifest, and encodes its value. Either may end it. */
  private prepare(call: PendingCall): void {
    const { type } = call.spec;
    if (!type || !this.open) return;
    const { manifest } = this.connection;
    const reason = mismatch(manifest, type);
    if (reason) {
      this.connection.stop({ status: "outdated", reason });
      return;
    }
    const schema = manifest[positionOf(manifest, type)]?.schema;
    try {
      if (schema && !call.bytes && call.held === undefined) Object.assign(call, encode(call.spec, type.name, schema));
    } catch (error) {
      call.complete(error as Error);
    }
  }

  /** Sends a request or a locate at once, and a command when its turn has come. */
  private dispatch(call: PendingCall): void {
    if (!this.open) return;
    if (isCommand(call)) this.sequencer.sendCommands();
    else this.send(call);
  }

  /** Sends a call, unless it is in flight, is backing off, has been given up, or has no connection to go on. */
  private send(call: PendingCall): void {
    const { type, key, signal } = call.spec;
    if (!this.open || call.inFlight || call.timer !== undefined || call.held !== undefined || signal?.aborted || !this.pending.has(call)) return;
    if (call.id === 0) {
      call.id = this.ids.next();
      call.timesSent = 0;
    }
    call.timesSent++;
    call.inFlight = true;
    this.inFlight.set(call.id, call);
    const { id, sector, after, bytes } = call;
    if (!type || !bytes || !sector) {
      this.connection.send({ kind: "locate", id, key });
      return;
    }
    call.sendNumber = ++this.sends;
    const message = { id, sector, key, type: positionOf(this.connection.manifest, type), value: bytes };
    this.connection.send(type.kind === "command" ? { kind: "command", session: this.ids.session, after, ...message } : { kind: "request", ...message });
  }

  handleOutcome(outcome: Outcome): void {
    const call = this.inFlight.get(outcome.id);
    if (!call) return;
    this.inFlight.delete(call.id);
    call.inFlight = false;
    const { status, reason } = outcome;
    // A call that has found its instance gone has not run there, unless it is a command that has been sent before.
    const missed = status === "unknown" && reason === sectorClosed && (!isCommand(call) || call.timesSent === 1);
    if (missed && call.key !== "" && !call.pinned) this.redirect(call, "");
    else if (missed) this.handleFinalOutcome(call, "rejected", outcome);
    else if (status === "unavailable") this.retry(call);
    else if (status === "moved") this.redirect(call, reason);
    else if (status === "stale") this.renumber(call, reason);
    else if (status === "applied" && call.spec.type && call.sector === "") routeTo(call, reason);
    else if (call.sector === "" && call.locatedEarly) call.id = 0; // An earlier command may yet create the key, so it is located again in its turn.
    else this.handleFinalOutcome(call, status, outcome);
    this.dispatch(call);
  }

  private handleFinalOutcome(call: PendingCall, status: "applied" | "rejected" | "failed" | "unknown", { reason, payload }: Outcome): void {
    const { type } = call.spec;
    if (isCommand(call) && (call.sectorConfirmed || status === "applied")) this.sequencer.recordOutcome(call);
    if (status !== "applied") {
      call.complete(new CallError(status, reason));
    } else if (type?.kind === "request" && payload && fingerprint("request", payload.schema) !== type.answer) {
      this.connection.stop({ status: "outdated", reason: `the answer to ${type.name} has changed on the server` });
    } else {
      call.complete({ reason, value: payload && decodeValue(decodeSchema(payload.schema), payload.value) });
    }
  }

  /** Takes a call that has not been applied to the sector that is named, which may be the same one. */
  private redirect(call: PendingCall, sector: string): void {
    this.sequencer.recordMove(call);
    if (call.pinned && sector !== call.sector && call.spec.follow) {
      routeTo(call, sector);
      this.hold(call, crossingWait, new CallError("moved", sector));
      this.readdress();
      return;
    }
    if (call.pinned && sector !== call.sector) {
      call.complete(new CallError("moved", sector));
      return;
    }
    routeTo(call, sector);
    this.retry(call);
  }

  /** Deals with a command whose id is among those that the sector has forgotten, up to the one that the reason gives. */
  private renumber(call: PendingCall, reason: string): void {
    const past = Number(reason);
    if (!Number.isSafeInteger(past)) throw new ProtocolError("a stale command's reason is no id");
    this.ids.skipPast(past);
    if (call.timesSent > 1) call.complete(new CallError("unknown", "the command's id is too old to tell whether it has run"));
    else call.id = 0; // It has been sent only once, so it has not run.
  }

  /** Has a call sent again after a back-off. A command that was sent behind another is sent again behind that instead. */
  private retry(call: PendingCall): void {
    if (call.after !== 0) return;
    call.timer = setTimeout(() => {
      call.timer = undefined;
      this.dispatch(call);
    }, backoff(this.connection.timing, call.failures++));
  }
}

/** The reason for an outcome that is unknown because the results have gone with their instance. */
const sectorClosed = "the sector has closed";

function routeTo(call: PendingCall, sector: string): void {
  if (sector !== call.sector) call.failures = 0;
  call.id = 0;
  call.sector = sector;
  call.sectorConfirmed = true;
}

function positionOf(manifest: Manifest, { kind, name }: Descriptor): number {
  return manifest.findIndex((type) => type.kind === kind && type.name === name);
}

function isCommand(call: PendingCall): boolean {
  return call.spec.type?.kind === "command";
}

/** Throws if a call's value cannot be sent. */
function encode({ value, sector }: CallSpec, name: string, schema: Schema): Pick<PendingCall, "bytes" | "pinned"> {
  const bytes = encodeValue(schema, value, name);
  if (bytes.length > maxValue) throw new CallError("rejected", `it takes ${bytes.length} bytes, and the limit is ${maxValue}`);
  const pinned = holdsEntity(schema, value);
  if (pinned && sector === "") throw new TypeError(`${name} holds an entity, so its address needs the sector that the id is from`);
  return { bytes, pinned };
}

function inDoubt(call: PendingCall): boolean {
  return call.id !== 0 && call.sector !== "" && isCommand(call);
}
