import { ProtocolError, type Reader, type Writer } from "./bytes.js";
import { applyChange, readChange, writeChange, type Change } from "./edit.js";
import { isTag, type Schema } from "./schema.js";
import { readValue, writeValue, type Entity } from "./value.js";

/** An edge of a relation, as its source has it. */
export interface Edge<T = unknown> {
  readonly target: Entity;
  readonly value: T;
}

/** Changes some of a source's edges, which it names by their targets. An added edge goes last if it is `before` 0. */
export interface EdgeEdit {
  readonly removed: readonly Entity[];
  readonly changed: readonly (readonly [target: Entity, change: Change])[];
  readonly added: readonly (readonly [before: Entity, edge: Edge])[];
}

/** All of a source's edges, or an edit to them. */
export type EdgeRow = readonly Edge[] | EdgeEdit;

export function readEdges(r: Reader, schema: Schema): EdgeRow {
  const edge = (): Edge => ({ target: r.uvarint(), value: isTag(schema) ? {} : readValue(r, schema) });
  const count = r.uvarint();
  if (count > 0) return r.repeat(count, edge);
  return { removed: r.list(() => r.uvarint()), changed: r.list(() => [r.uvarint(), readChange(r, schema)]), added: r.list(() => [r.uvarint(), edge()]) };
}

export function writeEdges(w: Writer, schema: Schema, row: EdgeRow): Writer {
  const edge = ({ target, value }: Edge) => (isTag(schema) ? w.uvarint(target) : writeValue(w.uvarint(target), schema, value, "an edge"));
  if (!("added" in row)) return w.list(row, edge);
  w.byte(0).list(row.removed, (target) => w.uvarint(target));
  w.list(row.changed, ([target, change]) => { writeChange(w.uvarint(target), schema, change); });
  return w.list(row.added, ([before, added]) => {
    w.uvarint(before);
    edge(added);
  });
}

/** Returns the edited edges, less those whose targets are not `alive`. It never writes to `old`, and shares with it every edge that is unchanged. */
export function applyEdgeEdit(old: readonly Edge[] | undefined, edit: EdgeEdit, alive: (target: Entity) => boolean): Edge[] {
  if (!old) throw new ProtocolError("an edit is for a source that has no edges");
  const removed = new Set([...edit.removed, ...edit.added.map(([, edge]) => edge.target)]);
  const changed = new Map(edit.changed);
  const addedBefore = new Map<Entity, Edge[]>(edit.added.map(([before]) => [before, []]));
  for (const [before, edge] of edit.added) addedBefore.get(before)?.push(edge);
  const edges: Edge[] = [];
  const addBefore = (target: Entity) => {
    for (const edge of addedBefore.get(target) ?? []) edges.push(edge);
    addedBefore.delete(target);
  };
  for (const edge of old) {
    const { target } = edge;
    if (removed.has(target) || !alive(target)) continue;
    if (addedBefore.has(target)) addBefore(target);
    edges.push(changed.has(target) ? { target, value: applyChange(edge.value, changed.get(target)) } : edge);
    changed.delete(target);
  }
  addBefore(0);
  if (changed.size + addedBefore.size > 0) throw new ProtocolError("an edit names an edge that its source does not have");
  return edges;
}
