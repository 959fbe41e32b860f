import { ProtocolError, type Reader, type Writer, readName } from "./bytes.js";
import { flatten, type Layout, type Leaf } from "./patch.js";
import { decodeSchema, encodeSchema, type Schema } from "./schema.js";

const kinds = ["component", "relation", "resource", "key", "event", "command", "request", "input"] as const;

/** What a type of the manifest is. */
export type Kind = (typeof kinds)[number];

/** An entry of the manifest. Only components, resources and keys have leaves. */
export interface WireType {
  readonly kind: Kind;
  readonly name: string;
  readonly fingerprint: string;
  readonly schema: Schema;
  readonly leaves: readonly Leaf[];
  readonly layout: Layout;
}

/** The types of a game, which messages name by position. */
export type Manifest = readonly WireType[];

/** Returns the 64-bit FNV-1a of a kind's byte and a schema's bytes, as 16 hex digits. */
export function fingerprint(kind: Kind, schema: Uint8Array): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of [kinds.indexOf(kind) + 1, ...schema]) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, "0");
}

/** Returns a type whose leaves have no steps. */
export function wireType(kind: Kind, name: string, schemaBytes: Uint8Array): WireType {
  const schema = decodeSchema(schemaBytes);
  const patched = kind === "component" || kind === "resource" || kind === "key";
  const parts = patched ? flatten(schema) : { leaves: [], layout: { first: 0, end: 0 } };
  return { kind, name, fingerprint: fingerprint(kind, schemaBytes), schema, ...parts };
}

export function readType(r: Reader): WireType {
  const type = wireType(readName(r, kinds, "kind of type"), r.string(), r.bytes());
  r.list(() => {
    const leaf = type.leaves[r.uvarint()];
    if (!leaf?.schema.kind.startsWith("float")) throw new ProtocolError(`${type.name} has a step for what is no float`);
    leaf.step = r.float(8);
  });
  return type;
}

export function writeType(w: Writer, type: WireType): void {
  w.byte(kinds.indexOf(type.kind) + 1).string(type.name).bytes(encodeSchema(type.schema));
  w.list([...type.leaves.entries()].filter(([, leaf]) => leaf.step !== 0), ([n, leaf]) => w.uvarint(n).float(8, leaf.step));
}
