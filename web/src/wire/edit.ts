import { ProtocolError, type Reader, type Writer } from "./bytes.js";
import type { Schema } from "./schema.js";
import { entriesOf, isRecord, mapOf, readValue, setField, writeValue, type Entry } from "./value.js";

type Container = Extract<Schema, { element: Schema }>;

/** Keeps some elements, and then removes, inserts or changes the next. An inserted element of a map is an entry. */
export type Step =
  | { readonly keep: number; readonly remove: number }
  | { readonly keep: number; readonly insert: readonly unknown[] }
  | { readonly keep: number; readonly change: readonly Change[] };

/** Changes parts of a value. A struct has a change, or undefined, for each of its `parts`, and a pointer has one. The other containers have `steps`. */
export class Edit {
  constructor(readonly schema: Schema, readonly parts: readonly Change[], readonly steps: readonly Step[] = []) {}
}

/** An Edit, or else the whole new value. */
export type Change = unknown;

const maxDepth = 64;

export function isContainer(schema: Schema): schema is Container {
  return "element" in schema && (schema.kind !== "array" || schema.length > 0);
}

export function hasBit(mask: Uint8Array, n: number): boolean {
  return (((mask[n >> 3] ?? 0) >> (n & 7)) & 1) === 1;
}

/** Writes a bit for each item, which is set unless that is undefined. */
export function writeMask(w: Writer, items: readonly unknown[]): void {
  for (let first = 0; first < items.length; first += 8) {
    w.byte(items.slice(first, first + 8).reduce<number>((mask, item, bit) => (item === undefined ? mask : mask | (1 << bit)), 0));
  }
}

export function readChange(r: Reader, schema: Schema, depth = 0): Change {
  if (schema.kind === "struct" && schema.fields.length > 0) {
    const mask = r.take(Math.ceil(schema.fields.length / 8));
    return new Edit(schema, schema.fields.map((field, n) => (hasBit(mask, n) ? readChange(r, field.schema, depth) : undefined)));
  }
  if (!isContainer(schema)) return readValue(r, schema);
  const count = r.uvarint();
  if (count === 0) return readValue(r, schema);
  if (depth >= maxDepth) throw new ProtocolError(`an edit reaches more than ${maxDepth} deep`);
  if (schema.kind !== "pointer") return new Edit(schema, [], r.repeat(count, () => readStep(r, schema, depth + 1)));
  if (count > 1) throw new ProtocolError(`the change to a pointer starts with ${count}`);
  return new Edit(schema, [readChange(r, schema.element, depth + 1)]);
}

function readStep(r: Reader, schema: Container, depth: number): Step {
  const keep = r.uvarint();
  const code = r.uvarint();
  const count = Math.floor(code / 4);
  const element = () => readValue(r, schema.element);
  switch (code % 4) {
    case 0:
      return { keep, remove: count };
    case 1:
      return { keep, insert: r.repeat(count, schema.kind === "map" ? () => [readValue(r, schema.key), element()] : element) };
    case 2:
      return { keep, change: r.repeat(count, () => readChange(r, schema.element, depth)) };
    default:
      throw new ProtocolError("3 is no action of an edit");
  }
}

export function writeChange(w: Writer, schema: Schema, change: Change): void {
  if (!(change instanceof Edit)) writeValue(isContainer(schema) ? w.byte(0) : w, schema, change, "a change");
  else if (schema.kind === "pointer") writeChange(w.byte(1), schema.element, change.parts[0]);
  else if (isContainer(schema)) w.list(change.steps, (step) => { writeStep(w.uvarint(step.keep), schema, step); });
  else if (schema.kind === "struct") {
    writeMask(w, change.parts);
    for (const [n, field] of schema.fields.entries()) if (change.parts[n] !== undefined) writeChange(w, field.schema, change.parts[n]);
  }
}

function writeStep(w: Writer, schema: Container, step: Step): void {
  if ("remove" in step) w.uvarint(4 * step.remove);
  else if ("change" in step) {
    w.uvarint(4 * step.change.length + 2);
    for (const change of step.change) writeChange(w, schema.element, change);
  } else {
    w.uvarint(4 * step.insert.length + 1);
    for (const item of step.insert) {
      if (schema.kind === "map") writeValue(w, schema.key, (item as Entry)[0], "a key");
      writeValue(w, schema.element, schema.kind === "map" ? (item as Entry)[1] : item, "an element");
    }
  }
}

/** Returns the changed value. It never writes to `old`, and shares with it every part that is unchanged. */
export function applyChange(old: unknown, change: Change): unknown {
  if (!(change instanceof Edit)) return change;
  const { schema, parts, steps } = change;
  if (schema.kind === "pointer" && old !== undefined) return applyChange(old, parts[0]);
  if (!isRecord(old)) throw new ProtocolError("an edit is for a value that is not there");
  if (schema.kind === "struct") {
    const struct = {};
    for (const [n, { name }] of schema.fields.entries()) setField(struct, name, parts[n] === undefined ? old[name] : applyChange(old[name], parts[n]));
    return struct;
  }
  if (old instanceof Map) return mapOf(applySteps(entriesOf(old), steps, ([key, item], part): Entry => [key, applyChange(item, part)]));
  const before = old as unknown as ArrayLike<unknown>;
  const items = applySteps(before, steps, applyChange);
  if (schema.kind === "array" && items.length !== before.length) throw new ProtocolError("an edit changes the length of an array");
  return old instanceof Uint8Array ? new Uint8Array(items as number[]) : items;
}

function applySteps<T>(old: ArrayLike<T>, steps: readonly Step[], apply: (item: T, change: Change) => T): T[] {
  const items: T[] = [];
  let at = 0;
  const next = () => {
    if (at >= old.length) throw new ProtocolError("an edit goes past the last element");
    return old[at++] as T;
  };
  for (const step of steps) {
    for (let n = 0; n < step.keep; n++) items.push(next());
    if ("remove" in step) for (let n = 0; n < step.remove; n++) next();
    else if ("insert" in step) for (const item of step.insert) items.push(item as T);
    else for (const change of step.change) items.push(apply(next(), change));
  }
  while (at < old.length) items.push(next());
  return items;
}
