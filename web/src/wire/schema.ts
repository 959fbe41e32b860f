import { ProtocolError, Reader, Writer, readName } from "./bytes.js";

const kinds = [
  "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64",
  "complex64", "complex128", "entity", "time", "string", "binary", "text", "array", "slice", "map", "pointer", "struct",
] as const;

type Scalar = Exclude<(typeof kinds)[number], "array" | "slice" | "map" | "pointer" | "struct">;

/** Describes the bytes of a value. It can lead back to itself through a slice, a map or a pointer. */
export type Schema =
  | { kind: Scalar }
  | { kind: "array"; length: number; element: Schema }
  | { kind: "slice"; element: Schema }
  | { kind: "pointer"; element: Schema }
  | { kind: "map"; key: Schema; element: Schema }
  | { kind: "struct"; fields: { name: string; schema: Schema }[] };

const maxNodes = 4096;
const maxHeight = 32;

/** Reports whether a schema is a struct with no fields, whose value takes no bytes when it stands alone. */
export function isTag(schema: Schema): boolean {
  return schema.kind === "struct" && schema.fields.length === 0;
}

export function decodeSchema(bytes: Uint8Array): Schema {
  const r = new Reader(bytes);
  const count = r.uvarint();
  if (count > maxNodes) throw new ProtocolError(`a schema has ${count} nodes`);
  // Nodes name later ones, so all exist before any is filled in.
  const nodes = Array.from({ length: count }, (): Schema => ({ kind: "bool" }));
  const nodeAt = (position: number): Schema => {
    const node = nodes[position];
    if (!node) throw new ProtocolError(`a schema has no node ${position}`);
    return node;
  };
  for (const node of nodes) Object.assign(node, readNode(r, () => nodeAt(r.uvarint())));
  r.end();
  const heights = new Map<Schema, number>();
  for (const node of nodes) measure(node, heights, 0);
  return nodeAt(0);
}

function readNode(r: Reader, part: () => Schema): Schema {
  const kind = readName(r, kinds, "kind of value");
  switch (kind) {
    case "array":
      return { kind, length: r.uvarint(), element: part() };
    case "slice":
    case "pointer":
      return { kind, element: part() };
    case "map":
      return { kind, key: part(), element: part() };
    case "struct": {
      const fields = r.list(() => ({ name: r.string(), schema: part() }));
      if (new Set(fields.map((f) => f.name)).size < fields.length) throw new ProtocolError("a struct has a field twice");
      return { kind, fields };
    }
    default:
      return { kind };
  }
}

function partsOf(schema: Schema): Schema[] {
  if (schema.kind === "struct") return schema.fields.map((f) => f.schema);
  if (schema.kind === "map") return [schema.key, schema.element];
  return "element" in schema ? [schema.element] : [];
}

/** Returns a node's height, and refuses one that contains itself. */
function measure(schema: Schema, heights: Map<Schema, number>, above: number): number {
  if (schema.kind !== "struct" && schema.kind !== "array") return 0;
  let height = heights.get(schema);
  if (above + (height ?? 1) > maxHeight) throw new ProtocolError(`structs and arrays nest more than ${maxHeight} deep`);
  height ??= 1 + partsOf(schema).reduce((most, part) => Math.max(most, measure(part, heights, above + 1)), 0);
  heights.set(schema, height);
  return height;
}

export function encodeSchema(schema: Schema): Uint8Array {
  const positions = new Map([[schema, 0]]);
  for (const node of positions.keys()) {
    for (const part of partsOf(node)) if (!positions.has(part)) positions.set(part, positions.size);
  }
  const w = new Writer();
  const refer = (part: Schema) => w.uvarint(positions.get(part) ?? 0);
  return w.list([...positions.keys()], (node) => {
    w.byte(kinds.indexOf(node.kind) + 1);
    if (node.kind === "array") w.uvarint(node.length);
    if (node.kind !== "struct") partsOf(node).forEach(refer);
    else {
      w.list(node.fields, (field) => {
        w.string(field.name);
        refer(field.schema);
      });
    }
  }).finish();
}
