import { ProtocolError, type Reader, Writer } from "./bytes.js";
import { Edit, applyChange, hasBit, isContainer, readChange, writeChange, writeMask } from "./edit.js";
import { isQuaternion, RotationCodec } from "./rotation.js";
import type { Schema } from "./schema.js";
import { equal, isRecord, readValue, setField, writeValue } from "./value.js";

/** A part of a value that a patch has whole or not at all. A step other than 0 quantises a float. */
export interface Leaf {
  readonly schema: Schema;
  step: number;
}

/** Says which leaves, from `first` up to `end`, make up a part of a value. A leaf has no `parts`. */
export interface Layout {
  readonly first: number;
  readonly end: number;
  readonly array?: boolean;
  readonly parts?: readonly (readonly [name: string, layout: Layout])[];
  /** Is there for a struct of the floats X, Y, Z and W. */
  readonly rotation?: RotationCodec;
}

/** Has an element for each leaf: its new value, an Edit to the old one, or undefined if that has not changed. */
export type Patch = readonly unknown[];

const maxFlattened = 16;
const maxParts = 4096;

export function flatten(root: Schema): { leaves: Leaf[]; layout: Layout } {
  const leaves: Leaf[] = [];
  let visited = 0;
  const visit = (schema: Schema): Layout => {
    if (++visited > maxParts) throw new ProtocolError(`a type has more than ${maxParts} parts`);
    const first = leaves.length;
    if (schema.kind === "struct") {
      const layout: Layout = { parts: schema.fields.map((f) => [f.name, visit(f.schema)]), first, end: leaves.length };
      return isQuaternion(schema) ? { ...layout, rotation: new RotationCodec(leaves.slice(first)) } : layout;
    }
    if (schema.kind === "array" && schema.length <= maxFlattened) {
      return { parts: Array.from({ length: schema.length }, (_, n) => [String(n), visit(schema.element)]), array: true, first, end: leaves.length };
    }
    return { first, end: leaves.push({ schema, step: 0 }) };
  };
  return { layout: visit(root), leaves };
}

export function readPatch(r: Reader, leaves: readonly Leaf[]): Patch {
  const first = r.take(Math.ceil(leaves.length / 8));
  const edit = first.every((byte) => byte === 0) && leaves.some((leaf) => isContainer(leaf.schema));
  const mask = edit ? r.take(first.length) : first;
  return leaves.map((leaf, n) => {
    if (!hasBit(mask, n)) return undefined;
    return edit && isContainer(leaf.schema) ? readChange(r, leaf.schema) : readLeaf(r, leaf);
  });
}

function readLeaf(r: Reader, { schema, step }: Leaf): unknown {
  const code = step === 0 ? 1 : r.uvarint();
  if (code === 1) return readValue(r, schema);
  const zigzag = Math.floor(code / 2);
  const value = (zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2) * step;
  return schema.kind === "float32" ? Math.fround(value) : value;
}

function roundToEven(x: number): number {
  return Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x);
}

export function writePatch(w: Writer, leaves: readonly Leaf[], patch: Patch): void {
  const edit = patch.some((value) => value instanceof Edit);
  if (edit) w.raw(new Uint8Array(Math.ceil(leaves.length / 8)));
  writeMask(w, patch);
  leaves.forEach(({ schema, step }, n) => {
    const value = patch[n];
    if (value === undefined) return;
    const steps = step !== 0 && typeof value === "number" ? roundToEven(value / step) : NaN;
    if (edit && isContainer(schema)) writeChange(w, schema, value);
    else if (Math.abs(steps) < 2 ** 50) w.uvarint(2 * (steps < 0 ? -2 * steps - 1 : 2 * steps));
    else writeValue(step === 0 ? w : w.uvarint(1), schema, value, `leaf ${n}`);
  });
}

/** Returns the patched value. It never writes to `old`, and shares with it every part that is unchanged. */
export function applyPatch(layout: Layout, old: unknown, patch: Patch): unknown {
  let touched = old === undefined;
  for (let n = layout.first; n < layout.end && !touched; n++) touched = patch[n] !== undefined;
  if (!touched) return old;
  if (!layout.parts) {
    const value = patch[layout.first];
    if (value === undefined) throw new ProtocolError("a new value lacks a field");
    if (value instanceof Edit) return applyChange(old, value);
    return equal(old, value) ? old : value;
  }
  const before = isRecord(old) ? (layout.rotation?.asSent(old) ?? old) : undefined;
  const next = layout.array ? [] : {};
  let same = before !== undefined;
  for (const [name, part] of layout.parts) {
    const value = applyPatch(part, before?.[name], patch);
    same &&= Object.is(value, before?.[name]);
    setField(next, name, value);
  }
  return same ? old : (layout.rotation?.normalize(next) ?? next);
}

/** Returns the patch that turns `old`, which is undefined for none, into `value`. */
export function diff(layout: Layout, old: unknown, value: unknown): Patch {
  if (!layout.parts) return [equal(old, value) ? undefined : value];
  const field = (of: unknown, name: string) => (isRecord(of) ? of[name] : undefined);
  return layout.parts.flatMap(([name, part]) => diff(part, field(old, name), field(value, name)));
}
