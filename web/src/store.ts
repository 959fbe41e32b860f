import { Key, type ComponentType, type RelationType, type ResourceType } from "./descriptor.js";
import { TypeTable, ensure, type Named } from "./table.js";
import { ProtocolError } from "./wire/bytes.js";
import { applyEdgeEdit, type Edge } from "./wire/edges.js";
import { indexOf, type Frame } from "./wire/frame.js";
import { applyPatch } from "./wire/patch.js";
import { equal, type Entity } from "./wire/value.js";

const noEntities: ReadonlySet<Entity> = new Set();

/** What a frame did to a mirror. */
export interface Changes {
  readonly born: ReadonlySet<Entity>;
  readonly gone: ReadonlySet<Entity>;
  /** Returns the entities whose value or edges of a type were added, changed or removed. A resource has entity 0. */
  of(type: ComponentType | RelationType | ResourceType): ReadonlySet<Entity>;
}

/** Gathers a frame's changes as it is applied. */
export class ChangeSet implements Changes {
  readonly born = new Set<Entity>();
  readonly gone = new Set<Entity>();
  readonly values = new TypeTable(() => new Set<Entity>());
  /** The entities that gained or lost a type. */
  readonly members = new TypeTable(() => new Set<Entity>());
  /** The entities that gained or lost an edge to them. */
  readonly targets = new TypeTable(() => new Set<Entity>());

  of(type: Named): ReadonlySet<Entity> {
    return this.values.get(type) ?? noEntities;
  }
}

/** Returns two lists of edges without the targets that both start or end with. */
function unlikeParts(a: readonly Edge[], b: readonly Edge[]): [readonly Edge[], readonly Edge[]] {
  const most = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < most && a[head]?.target === b[head]?.target) head++;
  while (head + tail < most && a[a.length - 1 - tail]?.target === b[b.length - 1 - tail]?.target) tail++;
  return [a.slice(head, a.length - tail), b.slice(head, b.length - tail)];
}

/** The part of a frame that is state. */
export type Delta = Pick<Frame, "snapshot" | "gone" | "born" | "sections">;

/** The entities of one sector. Values are never written to, only replaced. */
export class Store {
  /** By index. */
  readonly ids = new Map<number, Entity>();
  /** A relation's column holds each source's edges, and never an empty list. */
  readonly columns = new TypeTable(() => new Map<Entity, unknown>());
  /** For each relation and target, the sources. */
  readonly sources = new TypeTable(() => new Map<Entity, Set<Entity>>());
  readonly keys = new Map<string, Entity>();

  /** Works out a frame's effect, or throws a ProtocolError. Nothing changes until the result is called. */
  prepare(delta: Delta): () => ChangeSet {
    const born = new Map(delta.born.map((e) => [indexOf(e), e]));
    const gone = new Set(delta.snapshot ? [...this.ids].filter(([index, e]) => born.get(index) !== e).map(([index]) => index) : delta.gone);
    for (const index of born.keys()) {
      if (!delta.snapshot && this.ids.has(index) && !gone.has(index)) throw new ProtocolError(`a new entity takes the index ${index}, which is in use`);
    }
    const find = (type: Named, index: number) => (type.kind === "resource" ? 0 : (born.get(index) ?? (gone.has(index) ? undefined : this.ids.get(index))));
    const need = (type: Named, index: number) => {
      const entity = find(type, index);
      if (entity === undefined) throw new ProtocolError(`${type.name} is given to the index ${index}, where there is no entity`);
      return entity;
    };

    // Undefined stands for a value that is lost.
    const writes = new TypeTable(() => new Map<Entity, unknown>());
    for (const [type, column] of delta.snapshot ? this.columns : []) {
      const written = writes.ensure(type);
      for (const entity of column.keys()) written.set(entity, undefined);
    }
    for (const { type, lost, patches, edges } of delta.sections) {
      const named = type.kind === "key" ? Key : type;
      const written = writes.ensure(named);
      const column = this.columns.get(named);
      for (const index of lost) {
        const entity = find(type, index);
        if (entity !== undefined) written.set(entity, undefined);
      }
      const old = (entity: Entity) => (written.has(entity) || born.has(indexOf(entity)) ? written.get(entity) : column?.get(entity));
      for (const [index, row] of edges) {
        const entity = need(type, index);
        const alive = (target: Entity) => gone.size === 0 || !gone.has(indexOf(target));
        const all = "added" in row ? applyEdgeEdit(old(entity) as readonly Edge[] | undefined, row, alive) : row;
        written.set(entity, all.length > 0 ? all : undefined);
      }
      for (const [index, patch] of patches) {
        const entity = need(type, index);
        written.set(entity, applyPatch(type.layout, old(entity), patch));
      }
    }

    return () => {
      const changes = new ChangeSet();
      this.remove(gone, changes);
      for (const [index, entity] of born) {
        if (!this.ids.has(index)) changes.born.add(entity);
        this.ids.set(index, entity);
      }
      for (const [type, written] of writes) {
        const column = this.columns.ensure(type);
        const compare = delta.snapshot || type.kind === "relation";
        for (const [entity, value] of written) {
          if (!compare || !equal(column.get(entity), value)) this.set(type, entity, value, changes);
        }
      }
      return changes;
    };
  }

  remove(indexes: ReadonlySet<number>, changes: ChangeSet): void {
    for (const index of indexes) {
      const entity = this.ids.get(index);
      if (entity !== undefined) changes.gone.add(entity);
      this.ids.delete(index);
    }
    if (changes.gone.size === 0) return;
    for (const [type] of this.columns) for (const entity of changes.gone) this.set(type, entity, undefined, changes);
    for (const [type, targets] of this.sources) {
      for (const source of new Set([...changes.gone].flatMap((entity) => [...(targets.get(entity) ?? [])]))) {
        const rest = this.edges(type, source).filter((edge) => !changes.gone.has(edge.target));
        this.set(type, source, rest.length > 0 ? rest : undefined, changes);
      }
    }
  }

  edges(type: Named, source: Entity): readonly Edge[] {
    return (this.columns.get(type)?.get(source) as readonly Edge[] | undefined) ?? [];
  }

  /** Replaces a value, or removes it for undefined, and keeps the indexes right. */
  set(type: Named, entity: Entity, value: unknown, changes: ChangeSet): void {
    const column = this.columns.ensure(type);
    const old = column.get(entity);
    if (Object.is(old, value)) return;
    if (value === undefined) column.delete(entity);
    else column.set(entity, value);
    changes.values.ensure(type).add(entity);
    if (old === undefined || value === undefined) changes.members.ensure(type).add(entity);
    if (type.kind === "relation") this.relink(type, entity, (old as readonly Edge[] | undefined) ?? [], changes);
    if (type.kind === "key") {
      if (typeof old === "string" && this.keys.get(old) === entity) this.keys.delete(old);
      if (typeof value === "string") this.keys.set(value, entity);
    }
  }

  private relink(type: Named, source: Entity, old: readonly Edge[], changes: ChangeSet): void {
    const sources = this.sources.ensure(type);
    const [before, after] = unlikeParts(old, this.edges(type, source));
    const added = new Set(after.map((edge) => edge.target));
    for (const { target } of before) {
      if (added.delete(target)) continue;
      sources.get(target)?.delete(source);
      if (sources.get(target)?.size === 0) sources.delete(target);
      changes.targets.ensure(type).add(target);
    }
    for (const target of added) {
      ensure(sources, target, () => new Set()).add(source);
      changes.targets.ensure(type).add(target);
    }
  }

  /** Returns a store with some of the entities, as they are at this moment. */
  copy(entities: readonly Entity[]): Store {
    const copy = new Store();
    const changes = new ChangeSet();
    for (const entity of entities) copy.ids.set(indexOf(entity), entity);
    for (const [type, column] of this.columns) for (const entity of entities) copy.set(type, entity, column.get(entity), changes);
    return copy;
  }
}
