import { Reader, Writer, readName } from "./bytes.js";

const kinds = ["hello", "watch", "unwatch", "command", "request", "locate", "session command", "renew", "client hello", "watch with edits", "control", "inputs", "follow"] as const;

interface Addressed {
  id: number;
  sector: string;
  key: string;
  /** A position in the manifest. */
  type: number;
  value: Uint8Array;
}

/** Some inputs in a row, of which the first has the number `first`. */
export interface Inputs {
  kind: "inputs";
  sector: string;
  stream: number;
  /** A position in the manifest. */
  type: number;
  first: number;
  /** A view time is 1 more than the sector's time, in microseconds, at which the client was drawing the others, or 0 for the present. */
  inputs: { viewTime: number; value: Uint8Array }[];
}

/** A message from a client. A command with a `session` runs only `after` the one with that id, unless that is 0. */
export type Call =
  | { kind: "hello" | "renew"; token: string }
  | { kind: "hello"; token: string; client: string; since: number }
  | { kind: "watch"; sector: string; resume: number; edits?: true }
  | { kind: "unwatch"; sector: string }
  | { kind: "control"; sector: string; on: boolean }
  | { kind: "follow"; on: boolean }
  | Inputs
  | ({ kind: "command" | "request" } & Addressed)
  | ({ kind: "command"; session: number; after: number } & Addressed)
  | { kind: "locate"; id: number; key: string };

export function encodeCall(call: Call): Uint8Array<ArrayBuffer> {
  if ("client" in call) return new Writer().byte(kinds.indexOf("client hello") + 1).string(call.token).string(call.client).uvarint(call.since).finish();
  const kind = "session" in call ? "session command" : "edits" in call ? "watch with edits" : call.kind;
  const w = new Writer().byte(kinds.indexOf(kind) + 1);
  if ("session" in call) w.uvarint(call.session).uvarint(call.after);
  switch (call.kind) {
    case "hello":
    case "renew":
      return w.string(call.token).finish();
    case "watch":
      return w.string(call.sector).uvarint(call.resume).finish();
    case "unwatch":
      return w.string(call.sector).finish();
    case "control":
      return w.string(call.sector).bool(call.on).finish();
    case "follow":
      return w.bool(call.on).finish();
    case "inputs":
      w.string(call.sector).uvarint(call.stream).uvarint(call.type).uvarint(call.first);
      return w.list(call.inputs, ({ viewTime, value }) => w.uvarint(viewTime).bytes(value)).finish();
    case "command":
    case "request":
      return w.uvarint(call.id).string(call.sector).string(call.key).uvarint(call.type).bytes(call.value).finish();
    case "locate":
      return w.uvarint(call.id).string(call.key).finish();
  }
}

export function decodeCall(bytes: Uint8Array): Call {
  const r = new Reader(bytes);
  const call = readCall(r);
  r.end();
  return call;
}

function readCall(r: Reader): Call {
  const kind = readName(r, kinds, "message");
  switch (kind) {
    case "hello":
    case "renew":
      return { kind, token: r.string() };
    case "client hello":
      return { kind: "hello", token: r.string(), client: r.string(), since: r.uvarint() };
    case "watch":
      return { kind, sector: r.string(), resume: r.uvarint() };
    case "watch with edits":
      return { kind: "watch", sector: r.string(), resume: r.uvarint(), edits: true };
    case "unwatch":
      return { kind, sector: r.string() };
    case "control":
      return { kind, sector: r.string(), on: r.bool() };
    case "follow":
      return { kind, on: r.bool() };
    case "inputs":
      return {
        kind, sector: r.string(), stream: r.uvarint(), type: r.uvarint(), first: r.uvarint(),
        inputs: r.list(() => ({ viewTime: r.uvarint(), value: r.bytes() })),
      };
    case "command":
    case "request":
      return { kind, ...readAddressed(r) };
    case "session command":
      return { kind: "command", session: r.uvarint(), after: r.uvarint(), ...readAddressed(r) };
    case "locate":
      return { kind, id: r.uvarint(), key: r.string() };
  }
}

function readAddressed(r: Reader): Addressed {
  return { id: r.uvarint(), sector: r.string(), key: r.string(), type: r.uvarint(), value: r.bytes() };
}
