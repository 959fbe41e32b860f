import { ProtocolError, Reader, Writer, readName } from "./bytes.js";
import { readControlled, writeControlled, type Controlled } from "./controlled.js";
import { readFollowed, writeFollowed, type Followed } from "./followed.js";
import { readFrame, writeFrame, type Frame } from "./frame.js";
import { readType, writeType, type Manifest } from "./manifest.js";

/** Names this version of the protocol to a WebSocket. */
export const subprotocol = "orrery.1";

const kinds = ["welcome", "frame", "result", "answer", "unwatched", "heartbeat", "roles", "login", "part", "expiring", "controlled", "avatar", "followed"] as const;
const statuses = ["applied", "rejected", "failed", "unknown", "moved", "unavailable", "stale"] as const;

export interface Welcome {
  readonly kind: "welcome";
  readonly player: string;
  readonly roles: readonly string[];
  readonly tickNanos: number;
  /** The server's clock as it sent the welcome, since 1970. */
  readonly clockMicros: number;
  readonly sectors: readonly string[];
  readonly surfaces: readonly { readonly name: string; readonly layout: string }[];
  readonly manifest: Manifest;
}

export interface Outcome {
  readonly kind: "result" | "answer";
  readonly id: number;
  readonly status: (typeof statuses)[number];
  readonly reason: string;
  readonly payload?: { readonly schema: Uint8Array; readonly value: Uint8Array };
}

export interface Unwatched {
  readonly kind: "unwatched";
  readonly sector: string;
  readonly again: boolean;
  readonly reason: string;
}

/** A piece of a large message. */
export interface Part {
  readonly kind: "part";
  readonly last: boolean;
  readonly piece: Uint8Array;
}

/** A message from the server. */
export type Message =
  | Welcome | Frame | Controlled | Followed | Outcome | Unwatched | Part
  | { readonly kind: "heartbeat" | "expiring" }
  | { readonly kind: "avatar"; readonly sector: string; readonly key: string }
  | { readonly kind: "roles"; readonly roles: readonly string[] }
  | { readonly kind: "login"; readonly since: number };

/** Decodes a whole message or throws a ProtocolError. Only a frame or a state needs the manifest. */
export function decodeMessage(bytes: Uint8Array, manifest: Manifest = []): Message {
  const r = new Reader(bytes);
  const message = readMessage(r, manifest);
  r.end();
  return message;
}

/** Decodes the frame or the state that comes with an outlook, if any does, or throws a ProtocolError. */
export function decodeRest({ sector, rest }: Followed, manifest: Manifest): Frame | Controlled | undefined {
  if (rest.length === 0) return undefined;
  const message = decodeMessage(rest, manifest);
  if (message.kind !== "frame" && message.kind !== "controlled") throw new ProtocolError("an outlook is followed by what is no frame or state");
  if (message.sector !== sector) throw new ProtocolError(`an outlook of "${sector}" has a message of "${message.sector}"`);
  return message;
}

function readMessage(r: Reader, manifest: Manifest): Message {
  const strings = () => r.list(() => r.string());
  const kind = readName(r, kinds, "message");
  switch (kind) {
    case "welcome":
      return {
        kind, player: r.string(), roles: strings(), tickNanos: r.uvarint(), clockMicros: r.uvarint(), sectors: strings(),
        surfaces: r.list(() => ({ name: r.string(), layout: r.string() })),
        manifest: r.list(() => readType(r)),
      };
    case "frame":
      return readFrame(r, manifest);
    case "controlled":
      return readControlled(r, manifest);
    case "avatar":
      return { kind, sector: r.string(), key: r.string() };
    case "followed":
      return readFollowed(r);
    case "result":
    case "answer": {
      const outcome = { kind, id: r.uvarint(), status: readName(r, statuses, "status"), reason: r.string() };
      return r.bool() ? { ...outcome, payload: { schema: r.bytes(), value: r.bytes() } } : outcome;
    }
    case "unwatched":
      return { kind, sector: r.string(), again: r.bool(), reason: r.string() };
    case "heartbeat":
    case "expiring":
      return { kind };
    case "login":
      return { kind, since: r.uvarint() };
    case "part":
      return { kind, last: r.bool(), piece: r.bytes() };
    case "roles":
      return { kind, roles: strings() };
  }
}

export function encodeMessage(m: Message, manifest: Manifest = []): Uint8Array {
  const w = new Writer().byte(kinds.indexOf(m.kind) + 1);
  const string = (text: string) => w.string(text);
  switch (m.kind) {
    case "welcome":
      w.string(m.player).list(m.roles, string).uvarint(m.tickNanos).uvarint(m.clockMicros).list(m.sectors, string);
      return w.list(m.surfaces, (s) => w.string(s.name).string(s.layout)).list(m.manifest, (type) => { writeType(w, type); }).finish();
    case "frame":
      return writeFrame(w, m, manifest).finish();
    case "controlled":
      return writeControlled(w, m, manifest).finish();
    case "avatar":
      return w.string(m.sector).string(m.key).finish();
    case "followed":
      return writeFollowed(w, m).finish();
    case "result":
    case "answer":
      w.uvarint(m.id).byte(statuses.indexOf(m.status) + 1).string(m.reason).bool(m.payload !== undefined);
      return (m.payload ? w.bytes(m.payload.schema).bytes(m.payload.value) : w).finish();
    case "unwatched":
      return w.string(m.sector).bool(m.again).string(m.reason).finish();
    case "heartbeat":
    case "expiring":
      return w.finish();
    case "login":
      return w.uvarint(m.since).finish();
    case "part":
      return w.bool(m.last).bytes(m.piece).finish();
    case "roles":
      return w.list(m.roles, string).finish();
  }
}
