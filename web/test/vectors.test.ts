// The Go decoder passes the same vectors, in internal/format/protocol.
import { readFileSync } from "node:fs";
import { Edit, ProtocolError, decodeCall, decodeMessage, decodeSchema, decodeValue, encodeCall, encodeMessage } from "./wire.js";
import type { Edge, Frame, Manifest, Message, Schema, Section, Welcome, WireType } from "./wire.js";
import { expect, test } from "vitest";
import { Store } from "../src/store.js";

interface Vector {
  name: string;
  hex: string;
  decoded: unknown;
  mirror?: unknown;
}

const vectors = JSON.parse(readFileSync(new URL("../../internal/format/protocol/testdata/vectors.json", import.meta.url), "utf8")) as Record<"server" | "client" | "edits" | "control", Vector[]>;
const bytesOf = (hex: string) => new Uint8Array(Buffer.from(hex, "hex"));
const hexOf = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

/** Returns a value as the vectors write it. */
function plain(schema: Schema, value: unknown): unknown {
  switch (schema.kind) {
    case "struct":
      return Object.fromEntries(schema.fields.map((f) => [f.name, plain(f.schema, (value as Record<string, unknown>)[f.name])]));
    case "array":
    case "slice":
      return value instanceof Uint8Array ? Buffer.from(value).toString("base64") : (value as unknown[]).map((item) => plain(schema.element, item));
    case "map": {
      const pairs = [...(value as Map<unknown, unknown>)].map(([key, item]) => [plain(schema.key, key), plain(schema.element, item)]);
      return schema.key.kind === "string" ? Object.fromEntries(pairs) : pairs;
    }
    case "float32": {
      // Go writes the fewest digits that give the same float32.
      const short = Array.from({ length: 9 }, (_, n) => Number((value as number).toPrecision(n + 1))).find((x) => Math.fround(x) === value);
      return short === -Infinity ? "-Inf" : short;
    }
    case "pointer":
      return value === null ? null : plain(schema.element, value);
    default:
      return typeof value === "bigint" ? Number(value) : value === -Infinity ? "-Inf" : value;
  }
}

const plainEdges = (type: WireType, edges: readonly Edge[]) => edges.map((edge) => [edge.target, plain(type.schema, edge.value)]);

function plainSection({ type, lost, patches, edges }: Section): unknown {
  const leaves = (patch: readonly unknown[]) => Object.fromEntries(type.leaves.flatMap((leaf, n) => (patch[n] === undefined ? [] : [[n, plain(leaf.schema, patch[n])] as const])));
  const edgeRows = edges.map(([index, row]) => [index, "added" in row ? "edit" : plainEdges(type, row)]);
  return { type: type.name, lost, rows: [...patches.map(([index, patch]) => [index, patch.some((leaf) => leaf instanceof Edit) ? "edit" : leaves(patch)]), ...edgeRows] };
}

function plainMessage(m: Message): unknown {
  if (m.kind === "welcome") {
    // Only state is sent by leaves.
    const steps = (t: WireType) => (["component", "resource", "key"].includes(t.kind) ? t.leaves.map((leaf) => leaf.step) : []);
    return { ...m, manifest: m.manifest.map((t) => ({ kind: t.kind, name: t.name, fingerprint: t.fingerprint, steps: steps(t) })) };
  }
  if (m.kind === "controlled") {
    return { ...m, values: m.values.map(({ type, value }) => ({ type: type.name, value: plain(type.schema, value) })), frame: m.frame && plainMessage(m.frame) };
  }
  if (m.kind === "part") return { ...m, piece: hexOf(m.piece) };
  if (m.kind === "frame") {
    return { ...m, events: m.events.map((e) => ({ ...e, type: e.type.name, value: plain(e.type.schema, e.value) })), sections: m.sections.map(plainSection) };
  }
  if (!("payload" in m) || !m.payload) return m;
  const schema = decodeSchema(m.payload.schema);
  return { ...m, payload: plain(schema, decodeValue(schema, m.payload.value)) };
}

function plainStore(store: Store, manifest: Manifest): unknown {
  const valuesOf = (entity: number) => manifest.flatMap((type) => {
    const value = store.columns.get(type)?.get(entity);
    return value === undefined ? [] : [[type.name, type.kind === "relation" ? plainEdges(type, value as Edge[]) : plain(type.schema, value)] as const];
  });
  return Object.fromEntries([0, ...store.ids.values()].map((entity) => [entity, Object.fromEntries(valuesOf(entity))]));
}

// The list "control" has the messages of both sides.
const fromClient = ({ name }: Vector) => name === "control" || name === "inputs";

test.each(["server", "edits", "control"] as const)("the messages in %s decode as in Go, and make the same mirror", (list) => {
  let manifest: Manifest = [];
  const store = new Store();
  expect(vectors[list].some((v) => v.mirror !== undefined)).toBe(true);
  for (const { name, hex, decoded, mirror } of vectors[list].filter((v) => !fromClient(v))) {
    const message = decodeMessage(bytesOf(hex), manifest);
    expect(plainMessage(message), name).toEqual(decoded);
    expect(hexOf(encodeMessage(message, manifest)), name).toBe(hex);
    if (message.kind === "welcome") manifest = message.manifest;
    const frame = message.kind === "controlled" ? message.frame : message;
    if (frame?.kind !== "frame") continue;
    store.prepare(frame)();
    expect(plainStore(store, manifest), name).toEqual(mirror);
  }
});

test.each([...vectors.client, ...vectors.control.filter(fromClient)])("a client's $name has the bytes that Go reads", ({ hex, decoded }) => {
  const call = decodeCall(bytesOf(hex));
  const inHex = <T extends object>(of: T) => ("value" in of ? { ...of, value: hexOf(of.value as Uint8Array) } : of);
  expect(call.kind === "inputs" ? { ...call, inputs: call.inputs.map(inHex) } : inHex(call)).toEqual(decoded);
  expect(hexOf(encodeCall(call))).toBe(hex);
});

test("a damaged state gives only a ProtocolError", () => {
  const [welcome, ...states] = vectors.control.filter((v) => !fromClient(v)).map(({ hex }) => bytesOf(hex));
  const { manifest } = decodeMessage(welcome ?? new Uint8Array()) as Welcome;
  let refused = 0;
  for (const bytes of states) {
    for (let n = 1; n < Math.min(bytes.length, 120); n++) {
      for (const damaged of [bytes.slice(0, n), ...[0, 3, 255].map((byte) => bytes.map((old, i) => (i === n ? byte : old)))]) {
        try {
          decodeMessage(damaged, manifest);
        } catch (error) {
          if (!(error instanceof ProtocolError)) throw error;
          refused++;
        }
      }
    }
  }
  expect(refused).toBeGreaterThan(300);
});

test("a damaged edit gives only a ProtocolError, and changes nothing", () => {
  const [welcome, ...frames] = vectors.edits.map(({ hex }) => bytesOf(hex));
  const { manifest } = decodeMessage(welcome ?? new Uint8Array()) as Welcome;
  const store = new Store();
  let refused = 0;
  for (const [position, bytes] of frames.entries()) {
    const before = plainStore(store, manifest);
    for (let n = 1; n < bytes.length && position > 0; n++) {
      for (const damaged of [bytes.slice(0, n), ...[0, 1, 6, 127, 255].map((byte) => bytes.map((old, i) => (i === n ? byte : old)))]) {
        try {
          store.prepare(decodeMessage(damaged, manifest) as Frame);
        } catch (error) {
          if (!(error instanceof ProtocolError)) throw error;
          refused++;
        }
      }
    }
    expect(plainStore(store, manifest)).toEqual(before);
    store.prepare(decodeMessage(bytes, manifest) as Frame)();
  }
  expect(refused).toBeGreaterThan(100);
});
