import { backoff, type Connection } from "./connection.js";
import type { CommandType, Descriptor, RequestType } from "./descriptor.js";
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
export interface Order {
  readonly type?: CommandType | RequestType;
  readonly value?: unknown;
  /** The sector that the caller named, or empty. The value's entities belong to it. */
  readonly sector: string;
  readonly key: string;
  /** Where a mirror shows the key. */
  readonly seenIn?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

interface Reply {
  readonly reason: string;
  readonly value: unknown;
}

interface Pending {
  readonly order: Order;
  readonly finish: (result: Reply | Error) => void;
  /** Is empty while the key is being located. */
  sector: string;
  /** Is 0 while no sector can have applied it. A command keeps its id and sector until that sector says "moved". */
  id: number;
  bytes?: Uint8Array;
  /** Its value holds an entity, which is another in any other sector. */
  pinned?: boolean;
  retries: number;
  timer?: ReturnType<typeof setTimeout> | undefined;
}

/** Is shared by a page's clients, which may be one player. */
let lastId = 0;

/** The largest value that a server takes, in bytes. */
const maxValue = 64 * 1024;

function nextId(lead: number): number {
  // The microseconds set apart two tabs that send in one millisecond.
  lastId = Math.max(lastId + 1, Date.now() * 1000 + lead + (Math.floor(performance.now() * 1000) % 1000));
  return lastId;
}

/** The commands, requests and locates that have no final outcome yet. */
export class Calls {
  private readonly pending = new Set<Pending>();
  private readonly byId = new Map<number, Pending>();
  /** How far the server's clock is ahead, in microseconds. Ids go by it, so that a player's devices agree. */
  lead = 0;

  constructor(private readonly connection: Connection) {}

  start(order: Order): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const abort = () => { this.abandon(call, "the caller gave up"); };
      const finish = (result: Reply | Error) => {
        clearTimeout(call.timer);
        order.signal?.removeEventListener("abort", abort);
        this.pending.delete(call);
        this.byId.delete(call.id);
        if (result instanceof Error) reject(result);
        else resolve(result);
      };
      const call: Pending = { order, finish, sector: order.sector || (order.seenIn ?? ""), id: 0, retries: 0 };
      this.pending.add(call);
      order.signal?.addEventListener("abort", abort);
      if (order.signal?.aborted) abort();
      else if (this.connection.ended) this.abandon(call, `the connection is ${this.connection.state.status}`);
      else this.send(call);
    });
  }

  /** Sends everything on a new connection, in the order of the ids. */
  resend(): void {
    const rank = (call: Pending) => call.id || Number.MAX_SAFE_INTEGER;
    for (const call of [...this.pending].sort((a, b) => rank(a) - rank(b))) this.send(call);
  }

  /** Gives up everything, or only the commands that a sector may have applied. */
  abandonAll(reason: string, which: "all" | "in doubt"): void {
    for (const call of this.pending) if (which === "all" || inDoubt(call)) this.abandon(call, reason);
  }

  private abandon(call: Pending, reason: string): void {
    call.finish(new CallError(inDoubt(call) ? "unknown" : "cancelled", reason));
  }

  private send(call: Pending): void {
    clearTimeout(call.timer);
    if (this.connection.state.status !== "open") return;
    const { type, key } = call.order;
    const { manifest } = this.connection;
    const position = manifest.findIndex((t) => t.kind === type?.kind && t.name === type.name);
    const schema = manifest[position]?.schema;
    const reason = type && mismatch(manifest, type);
    if (reason) {
      this.connection.stop({ status: "outdated", reason });
      return;
    }
    try {
      if (type && schema && !call.bytes) Object.assign(call, encode(call.order, type.name, schema));
    } catch (error) {
      call.finish(error as Error);
      return;
    }
    call.id ||= nextId(this.lead);
    this.byId.set(call.id, call);
    const { id, sector, bytes } = call;
    this.connection.send(type && bytes && sector ? { kind: type.kind, id, sector, key, type: position, value: bytes } : { kind: "locate", id, key });
  }

  settle({ id, status, reason, payload }: Outcome): void {
    const call = this.byId.get(id);
    if (!call) return;
    const { type } = call.order;
    if (status === "applied" && type && call.sector === "") {
      this.redirect(call, reason);
      this.send(call);
    } else if (status === "moved" && call.pinned && reason !== call.sector) {
      call.finish(new CallError(status, reason));
    } else if (status === "moved" || status === "unavailable") {
      if (status === "moved") this.redirect(call, reason);
      clearTimeout(call.timer);
      call.timer = setTimeout(() => { this.send(call); }, backoff(this.connection.timing, call.retries++));
    } else if (status !== "applied") {
      call.finish(new CallError(status, reason));
    } else if (type?.kind === "request" && payload && fingerprint("request", payload.schema) !== type.answer) {
      this.connection.stop({ status: "outdated", reason: `the answer to ${type.name} has changed on the server` });
    } else {
      call.finish({ reason, value: payload && decodeValue(decodeSchema(payload.schema), payload.value) });
    }
  }

  private redirect(call: Pending, sector: string): void {
    this.byId.delete(call.id);
    call.id = 0;
    call.sector = sector;
  }
}

/** Throws if an order's value cannot be sent. */
function encode({ value, sector }: Order, name: string, schema: Schema): Pick<Pending, "bytes" | "pinned"> {
  const bytes = encodeValue(schema, value, name);
  if (bytes.length > maxValue) throw new CallError("rejected", `it takes ${bytes.length} bytes, and the limit is ${maxValue}`);
  const pinned = holdsEntity(schema, value);
  if (pinned && sector === "") throw new TypeError(`${name} holds an entity, so its address needs the sector that the id is from`);
  return { bytes, pinned };
}

function inDoubt(call: Pending): boolean {
  return call.id !== 0 && call.sector !== "" && call.order.type?.kind === "command";
}
