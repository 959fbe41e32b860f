import type { Schema } from "../wire/schema.js";
import { entriesOf, isRecord, mapOf, setField, type Entity, type Entry } from "../wire/value.js";

const known = new WeakMap<Schema, boolean>();

/** Reports whether a value of a schema can hold an entity. */
export function hasEntities(schema: Schema): boolean {
  let has = known.get(schema);
  if (has !== undefined) return has;
  const reached = new Set([schema]);
  for (const node of reached) {
    if ("element" in node) reached.add(node.element);
    if ("key" in node) reached.add(node.key);
    if ("fields" in node) for (const field of node.fields) reached.add(field.schema);
  }
  has = [...reached].some((node) => node.kind === "entity");
  known.set(schema, has);
  return has;
}

/** Returns a value with other ids for its entities. An entry whose key becomes none is left out. What does not fit the schema stays as it is. */
export function renamed(schema: Schema, value: unknown, rename: (entity: Entity) => Entity): unknown {
  if (!hasEntities(schema)) return value;
  switch (schema.kind) {
    case "entity":
      return typeof value === "number" && value !== 0 ? rename(value) : value;
    case "pointer":
      return value === null ? null : renamed(schema.element, value, rename);
    case "array":
    case "slice":
      return Array.isArray(value) && value.length > 0 ? value.map((item: unknown) => renamed(schema.element, item, rename)) : value;
    case "map": {
      if (!(value instanceof Map) || value.size === 0) return value;
      const entries = entriesOf(value).flatMap(([key, item]): Entry[] => {
        const next = renamed(schema.key, key, rename);
        return next === 0 && key !== 0 ? [] : [[next, renamed(schema.element, item, rename)]];
      });
      return mapOf(entries);
    }
    case "struct": {
      if (!isRecord(value)) return value;
      const struct: Record<string, unknown> = {};
      for (const field of schema.fields) setField(struct, field.name, renamed(field.schema, value[field.name], rename));
      return struct;
    }
    default:
      return value;
  }
}
