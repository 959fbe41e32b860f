import { ProtocolError, Reader, Writer } from "./bytes.js";
import { isTag, type Schema } from "./schema.js";

/** An entity's id in one sector. 0 means none. */
export type Entity = number;
/** A Go `[]byte`, or what a binary marshaler gave. */
export type Bytes = Uint8Array;
/** A struct with no fields. */
export type Empty = Readonly<Record<string, never>>;
/** A Go `time.Time`: seconds since 1970, nanoseconds, and seconds east of UTC. */
export interface Time {
  readonly seconds: number;
  readonly nanos: number;
  readonly offset: number;
}
/** A Go complex number. */
export interface Complex {
  readonly re: number;
  readonly im: number;
}

// Go's nil reads as one of these, which are written as nil again.
const nilSlice: readonly unknown[] = Object.freeze([]);
const nilBytes = new Uint8Array();
const nilMap: ReadonlyMap<unknown, unknown> = new Map();

/** Lower than the format's limit, to stay within a browser's stack. */
const maxDepth = 2000;
const sizes = { int8: 1, int16: 2, int32: 4, uint8: 1, uint16: 2, uint32: 4, float32: 4, float64: 8, complex64: 4, complex128: 8 } as const;

export function isRecord(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null;
}

/** Sets a field, even one named `__proto__`. */
export function setField(struct: Record<string, unknown>, name: string, value: unknown): void {
  if (name === "__proto__") Object.defineProperty(struct, name, { value, enumerable: true });
  else struct[name] = value;
}

/** A key of a map, and its value. */
export type Entry = readonly [key: unknown, value: unknown];

/** Keys that differ in Go can be alike here, as two strings of invalid UTF-8 are. An edit counts the entries as they were sent. */
const sentEntries = new WeakMap<ReadonlyMap<unknown, unknown>, readonly Entry[]>();

export function mapOf(entries: readonly Entry[]): ReadonlyMap<unknown, unknown> {
  const map = new Map(entries);
  if (map.size < entries.length) sentEntries.set(map, entries);
  return map;
}

/** Returns what `mapOf` made a map from. */
export function entriesOf(map: ReadonlyMap<unknown, unknown>): readonly Entry[] {
  return sentEntries.get(map) ?? [...map];
}

export function readValue(r: Reader, schema: Schema, depth = 0): unknown {
  if (depth > maxDepth) throw new ProtocolError(`a value nests more than ${maxDepth} deep`);
  switch (schema.kind) {
    case "bool":
      return r.bool();
    case "int8": case "int16": case "int32": case "uint8": case "uint16": case "uint32":
      return r.integer(sizes[schema.kind], schema.kind.startsWith("i"));
    case "int64": case "uint64":
      return r.integer64(schema.kind === "int64");
    case "float32": case "float64":
      return r.float(sizes[schema.kind]);
    case "complex64": case "complex128":
      return { re: r.float(sizes[schema.kind]), im: r.float(sizes[schema.kind]) };
    case "entity":
      return Number(r.integer64(false));
    case "time":
      return { seconds: Number(r.integer64(true)), nanos: r.integer(4, false), offset: r.integer(4, true) };
    case "string": case "text":
      return r.string();
    case "binary":
      return new Uint8Array(r.bytes());
    case "pointer":
      return r.bool() ? readValue(r, schema.element, depth + 1) : null;
    case "array":
      if (schema.length === 0) r.byte();
      return r.repeat(schema.length, () => readValue(r, schema.element, depth + 1));
    case "slice": {
      const count = r.uvarint() - 1;
      if (schema.element.kind === "uint8") return count < 0 ? nilBytes : new Uint8Array(r.take(count));
      return count < 0 ? nilSlice : r.repeat(count, () => readValue(r, schema.element, depth + 1));
    }
    case "map": {
      const count = r.uvarint() - 1;
      if (count < 0) return nilMap;
      return mapOf(r.repeat(count, () => [readValue(r, schema.key, depth + 1), readValue(r, schema.element, depth + 1)] as const));
    }
    case "struct": {
      const struct = {};
      if (schema.fields.length === 0) r.byte();
      for (const field of schema.fields) setField(struct, field.name, readValue(r, field.schema, depth + 1));
      return struct;
    }
  }
}

/** Decodes a value that stands alone. */
export function decodeValue(schema: Schema, bytes: Uint8Array): unknown {
  if (isTag(schema) && bytes.length === 0) return {};
  const r = new Reader(bytes);
  const value = readValue(r, schema);
  r.end();
  return value;
}

function wrongType(path: string, value: unknown, want: string): TypeError {
  const got = typeof value === "number" || typeof value === "bigint" ? String(value) : value === null ? "null" : typeof value;
  return new TypeError(`${path} must be ${want}, and is ${got}`);
}

function asInteger(value: unknown, bits: number, signed: boolean, path: string): bigint {
  const n = typeof value === "number" && Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof n === "bigint" && n === (signed ? BigInt.asIntN(bits, n) : BigInt.asUintN(bits, n))) return n;
  throw wrongType(path, value, `${signed ? "a signed" : "an unsigned"} integer of ${bits} bits`);
}

function asNumber(value: unknown, path: string): number {
  if (typeof value !== "number") throw wrongType(path, value, "a number");
  return value;
}

function asRecord(value: unknown, path: string): Readonly<Record<string, unknown>> {
  if (!isRecord(value)) throw wrongType(path, value, "an object");
  return value;
}

function compareBytes(a: Uint8Array, b: Uint8Array): number {
  const at = a.findIndex((byte, n) => byte !== b[n]);
  return at < 0 ? a.length - b.length : (a[at] ?? 0) - (b[at] ?? -1);
}

/** Throws a TypeError that names the path of whatever does not fit the schema. */
export function writeValue(w: Writer, schema: Schema, value: unknown, path: string, depth = 0): Writer {
  if (depth > maxDepth) throw new TypeError(`a value nests more than ${maxDepth} deep, or contains itself`);
  switch (schema.kind) {
    case "bool":
      if (typeof value !== "boolean") throw wrongType(path, value, "a boolean");
      return w.bool(value);
    case "int8": case "int16": case "int32": case "uint8": case "uint16": case "uint32":
      return w.integer(sizes[schema.kind], Number(asInteger(value, 8 * sizes[schema.kind], schema.kind.startsWith("i"), path)));
    case "int64": case "uint64":
      return w.integer64(asInteger(value, 64, schema.kind === "int64", path));
    case "entity":
      return w.integer64(asInteger(value, 53, false, path));
    case "float32": case "float64":
      return w.float(sizes[schema.kind], asNumber(value, path));
    case "complex64": case "complex128": {
      const { re, im } = asRecord(value, path);
      return w.float(sizes[schema.kind], asNumber(re, `${path}.re`)).float(sizes[schema.kind], asNumber(im, `${path}.im`));
    }
    case "time": {
      const time = asRecord(value, path);
      const nanos = Number(asInteger(time.nanos, 32, false, `${path}.nanos`));
      if (nanos >= 1e9) throw wrongType(`${path}.nanos`, nanos, "less than a second");
      w.integer64(asInteger(time.seconds, 64, true, `${path}.seconds`)).integer(4, nanos);
      return w.integer(4, Number(asInteger(time.offset, 32, true, `${path}.offset`)));
    }
    case "string": case "text":
      if (typeof value !== "string") throw wrongType(path, value, "a string");
      return w.string(value);
    case "binary":
      if (!ArrayBuffer.isView(value)) throw wrongType(path, value, "a Uint8Array");
      return w.bytes(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    case "pointer":
      return value === null ? w.byte(0) : writeValue(w.byte(1), schema.element, value, path, depth + 1);
    case "array": case "slice": {
      if (!Array.isArray(value) && !(value instanceof Uint8Array)) throw wrongType(path, value, "an array");
      const items: ArrayLike<unknown> = value;
      if (schema.kind === "slice") w.uvarint(items === nilSlice || items === nilBytes ? 0 : items.length + 1);
      else if (items.length !== schema.length) throw wrongType(`${path}.length`, items.length, String(schema.length));
      else if (schema.length === 0) w.byte(0);
      for (let n = 0; n < items.length; n++) writeValue(w, schema.element, items[n], `${path}[${n}]`, depth + 1);
      return w;
    }
    case "map": {
      if (!(value instanceof Map)) throw wrongType(path, value, "a Map");
      const map: ReadonlyMap<unknown, unknown> = value;
      const entries = [...map].map(([key, item]) => ({ key: writeValue(new Writer(), schema.key, key, `a key of ${path}`, depth + 1).finish(), item }));
      w.uvarint(map === nilMap ? 0 : map.size + 1);
      for (const { key, item } of entries.sort((a, b) => compareBytes(a.key, b.key))) {
        writeValue(w.raw(key), schema.element, item, `an element of ${path}`, depth + 1);
      }
      return w;
    }
    case "struct": {
      const struct = asRecord(value, path);
      for (const field of schema.fields) writeValue(w, field.schema, struct[field.name], `${path}.${field.name}`, depth + 1);
      return schema.fields.length === 0 ? w.byte(0) : w;
    }
  }
}

/** Encodes a value that stands alone. `name` starts the path in a TypeError. */
export function encodeValue(schema: Schema, value: unknown, name = "the value"): Uint8Array {
  return isTag(schema) ? new Uint8Array() : writeValue(new Writer(), schema, value, name).finish();
}

/** Reports whether a value that fits its schema has an entity other than 0. */
export function holdsEntity(schema: Schema, value: unknown): boolean {
  switch (schema.kind) {
    case "entity":
      return Number(value) !== 0;
    case "pointer":
      return value !== null && holdsEntity(schema.element, value);
    case "array": case "slice":
      return (value as readonly unknown[]).some((item) => holdsEntity(schema.element, item));
    case "map":
      return [...(value as ReadonlyMap<unknown, unknown>)].some(([key, item]) => holdsEntity(schema.key, key) || holdsEntity(schema.element, item));
    case "struct":
      return isRecord(value) && schema.fields.some((field) => holdsEntity(field.schema, value[field.name]));
    default:
      return false;
  }
}

/** Compares two decoded values deeply. */
export function equal(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (!isRecord(a) || !isRecord(b)) return false;
  if (a instanceof Map && b instanceof Map) return equal(entriesOf(a), entriesOf(b));
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, n) => equal(item, b[n]));
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((name) => equal(a[name], b[name]));
}
