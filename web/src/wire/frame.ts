import { ProtocolError, Reader, Writer, readName } from "./bytes.js";
import { readEdges, writeEdges, type EdgeRow } from "./edges.js";
import { wireType, type Kind, type Manifest, type WireType } from "./manifest.js";
import { readPatch, writePatch, type Patch } from "./patch.js";
import { encodeSchema } from "./schema.js";
import { decodeValue, encodeValue, type Entity } from "./value.js";

const moveKinds = ["left", "arrived", "delivered", "returned"] as const;

/** A step of a handoff. `there` is the id in the `other` sector, or 0 if there is none or the player does not see it there. */
export interface Move {
  readonly kind: (typeof moveKinds)[number];
  readonly entity: Entity;
  readonly other: string;
  readonly there: Entity;
}

/** What has become of one type. It names entities by index. A relation has only `edges`, and any other type only `patches`. */
export interface Section {
  readonly type: WireType;
  readonly lost: readonly number[];
  readonly patches: readonly (readonly [index: number, patch: Patch])[];
  readonly edges: readonly (readonly [index: number, row: EdgeRow])[];
}

export interface Frame {
  readonly kind: "frame";
  readonly sector: string;
  readonly snapshot: boolean;
  /** Events have been missed. */
  readonly gap: boolean;
  readonly tick: number;
  /** In microseconds. */
  readonly time: number;
  readonly lastEvent: number;
  readonly events: readonly { readonly number: number; readonly type: WireType; readonly value: unknown }[];
  readonly moves: readonly Move[];
  /** Indexes. */
  readonly gone: readonly number[];
  readonly born: readonly Entity[];
  readonly sections: readonly Section[];
}

const generations = 2 ** 21;

export function indexOf(entity: Entity): number {
  return Math.floor(entity / generations);
}

function readIndexed<T>(r: Reader, item: (index: number) => T): T[] {
  let index = 0;
  return r.list(() => {
    index += r.uvarint();
    if (index >= 2 ** 32) throw new ProtocolError(`${index} is no index`);
    return item(index);
  });
}

function writeIndexed<T>(w: Writer, rows: readonly (readonly [number, T])[], item?: (value: T) => unknown): void {
  let last = 0;
  w.list(rows, ([index, value]) => {
    w.uvarint(index - last);
    last = index;
    item?.(value);
  });
}

function readTypeOf(r: Reader, manifest: Manifest, ...kinds: Kind[]): WireType {
  const position = r.uvarint();
  const type = manifest[position];
  if (!type || !kinds.includes(type.kind)) throw new ProtocolError(`type ${position} is no ${kinds.join(" or ")}`);
  return type;
}

/** The event with no name carries one whose type the manifest leaves out: its name, its schema and its value. */
const isEnvelope = (type: WireType) => type.kind === "event" && type.name === "";

function readEvent(r: Reader, manifest: Manifest): Frame["events"][number] {
  const number = r.uvarint();
  const listed = readTypeOf(r, manifest, "event");
  if (!isEnvelope(listed)) return { number, type: listed, value: decodeValue(listed.schema, r.bytes()) };
  const envelope = new Reader(r.bytes());
  const type = wireType("event", envelope.string(), envelope.bytes());
  const value = decodeValue(type.schema, envelope.bytes());
  envelope.end();
  return { number, type, value };
}

function writeEvent(w: Writer, { number, type, value }: Frame["events"][number], manifest: Manifest): Writer {
  const bytes = encodeValue(type.schema, value, type.name);
  if (manifest.includes(type)) return w.uvarint(number).uvarint(manifest.indexOf(type)).bytes(bytes);
  const envelope = new Writer().string(type.name).bytes(encodeSchema(type.schema)).bytes(bytes);
  return w.uvarint(number).uvarint(manifest.findIndex(isEnvelope)).bytes(envelope.finish());
}

export function readFrame(r: Reader, manifest: Manifest): Frame {
  const sector = r.string();
  const flags = r.byte();
  const head = { sector, snapshot: (flags & 1) !== 0, gap: (flags & 2) !== 0, tick: r.uvarint(), time: r.uvarint(), lastEvent: r.uvarint() };
  const events = r.list(() => readEvent(r, manifest));
  const moves = r.list(() => ({ kind: readName(r, moveKinds, "kind of move"), entity: r.uvarint(), other: r.string(), there: r.uvarint() }));
  const gone = readIndexed(r, (index) => index);
  const born = readIndexed(r, (index) => {
    const generation = r.uvarint();
    if (index === 0 || generation >= generations) throw new ProtocolError(`no entity has index ${index} and generation ${generation}`);
    return index * generations + generation;
  });
  const sections: Section[] = [];
  while (r.left > 0) sections.push(readSection(r, manifest));
  return { kind: "frame", ...head, events, moves, gone, born, sections };
}

function readSection(r: Reader, manifest: Manifest): Section {
  const type = readTypeOf(r, manifest, "component", "relation", "resource", "key");
  const lost = readIndexed(r, (index) => index);
  if (type.kind !== "relation") return { type, lost, edges: [], patches: readIndexed(r, (index) => [index, readPatch(r, type.leaves)]) };
  return { type, lost, patches: [], edges: readIndexed(r, (index) => [index, readEdges(r, type.schema)]) };
}

export function writeFrame(w: Writer, frame: Frame, manifest: Manifest): Writer {
  const bare = (indexes: readonly number[]) => indexes.map((index) => [index, undefined] as const);
  w.string(frame.sector).byte((frame.snapshot ? 1 : 0) | (frame.gap ? 2 : 0)).uvarint(frame.tick).uvarint(frame.time).uvarint(frame.lastEvent);
  w.list(frame.events, (e) => writeEvent(w, e, manifest));
  w.list(frame.moves, (m) => w.byte(moveKinds.indexOf(m.kind) + 1).uvarint(m.entity).string(m.other).uvarint(m.there));
  writeIndexed(w, bare(frame.gone));
  writeIndexed(w, frame.born.map((e) => [indexOf(e), e % generations] as const), (generation) => w.uvarint(generation));
  for (const { type, lost, patches, edges } of frame.sections) {
    writeIndexed(w.uvarint(manifest.indexOf(type)), bare(lost));
    if (type.kind === "relation") writeIndexed(w, edges, (row) => writeEdges(w, type.schema, row));
    else writeIndexed(w, patches, (patch) => { writePatch(w, type.leaves, patch); });
  }
  return w;
}
