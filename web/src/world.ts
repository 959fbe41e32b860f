import { ChildOf, Key, type ComponentType, type RelationType, type ResourceType, type ValueOf } from "./descriptor.js";
import type { Affine } from "./geom.js";
import type { Store } from "./store.js";
import type { Named } from "./table.js";
import { Local, worldPose } from "./transform.js";
import type { Edge } from "./wire/edges.js";
import { indexOf } from "./wire/frame.js";
import type { Entity } from "./wire/value.js";

/** An entity, and its value of each of a query's components. */
export type Row<Types extends readonly ComponentType[]> = [entity: Entity, ...values: { [N in keyof Types]: ValueOf<Types[N]> }];

/** Narrows a query by components, or by relations that an entity is a source of. */
export interface Filter {
  readonly with?: readonly (ComponentType | RelationType)[];
  readonly without?: readonly (ComponentType | RelationType)[];
}

/** @internal Is told what a read depends on. Entity -1 stands for every entity. */
export type Tracker = (aspect: "values" | "members" | "targets" | "life", type: Named, entity: Entity) => void;

/** Reads the entities of one sector. A value is never written to, so `===` tells whether it has changed. */
export class World {
  /** @internal */
  readonly store: Store;
  /** @internal */
  private readonly track: Tracker | undefined;

  /** @internal */
  constructor(store: Store, track?: Tracker) {
    this.store = store;
    this.track = track;
  }

  get size(): number {
    this.track?.("life", Key, -1);
    return this.store.ids.size;
  }

  entities(): Entity[] {
    this.track?.("life", Key, -1);
    return [...this.store.ids.values()];
  }

  alive(entity: Entity): boolean {
    this.track?.("life", Key, entity);
    return this.store.ids.get(indexOf(entity)) === entity;
  }

  private read(entity: Entity, type: Named): unknown {
    this.track?.("values", type, entity);
    return this.store.columns.get(type)?.get(entity);
  }

  /** Returns undefined if the entity lacks the component, or is not there. */
  get<T>(entity: Entity, type: ComponentType<T>): T | undefined {
    return this.read(entity, type) as T | undefined;
  }

  /** Reports whether an entity has a component or an edge of a relation, or entity 0 a resource. */
  has(entity: Entity, type: ComponentType | RelationType | ResourceType): boolean {
    this.track?.("members", type, entity);
    return this.store.columns.get(type)?.has(entity) ?? false;
  }

  resource<T>(type: ResourceType<T>): T | undefined {
    return this.read(0, type) as T | undefined;
  }

  key(entity: Entity): string | undefined {
    return this.read(entity, Key) as string | undefined;
  }

  /** Returns the entity that has a key, or undefined. There are keys only if the game calls `game.ReplicateKeys`. */
  lookup(key: string): Entity | undefined {
    this.track?.("values", Key, -1);
    return this.store.keys.get(key);
  }

  /** Returns the entities that match, in no set order. It costs in proportion to the rarest of the wanted types. */
  select(filter: Filter): Entity[] {
    const columns = (types: Filter["with"] = []) => types.map((type) => {
      this.track?.("members", type, -1);
      return this.store.columns.ensure(type);
    });
    const [rarest, ...wanted] = columns(filter.with).sort((a, b) => a.size - b.size);
    const unwanted = columns(filter.without);
    return (rarest ? [...rarest.keys()] : this.entities()).filter((e) => wanted.every((c) => c.has(e)) && !unwanted.some((c) => c.has(e)));
  }

  /** Returns a row for each entity that has all the components and passes the filter, in no set order. */
  query<const Types extends readonly ComponentType[]>(types: Types, filter: Filter = {}): Row<Types>[] {
    const columns = types.map((type) => {
      this.track?.("values", type, -1);
      return this.store.columns.ensure(type);
    });
    return this.select({ ...filter, with: [...types, ...(filter.with ?? [])] }).map((e) => [e, ...columns.map((c) => c.get(e))] as unknown as Row<Types>);
  }

  /** Returns a source's edges, oldest first. */
  edges<T>(source: Entity, type: RelationType<T>): readonly Edge<T>[] {
    return (this.read(source, type) as readonly Edge<T>[] | undefined) ?? [];
  }

  /** Returns the target of a source's oldest edge, or 0. */
  target(source: Entity, type: RelationType): Entity {
    return this.edges(source, type)[0]?.target ?? 0;
  }

  /** Returns the entities that have an edge to a target, by id. */
  sources(target: Entity, type: RelationType): Entity[] {
    this.track?.("targets", type, target);
    return [...(this.store.sources.get(type)?.get(target) ?? [])].sort((a, b) => a - b);
  }

  /** Returns an entity's owner, or 0. */
  parent(entity: Entity): Entity {
    return this.target(entity, ChildOf);
  }

  children(entity: Entity): Entity[] {
    return this.sources(entity, ChildOf);
  }

  /** Returns the parent, then its parent and so on. On a cycle, each comes once. */
  ancestors(entity: Entity): Entity[] {
    const seen = new Set([entity]);
    for (let at = this.parent(entity); at !== 0 && !seen.has(at); at = this.parent(at)) seen.add(at);
    return [...seen].slice(1);
  }

  /** Returns all that an entity owns, level by level. */
  descendants(entity: Entity): Entity[] {
    const seen = new Set([entity]);
    for (const at of seen) for (const child of this.children(at)) seen.add(child);
    return [...seen].slice(1);
  }

  /** Returns an entity's world pose as of the last frame, or undefined if it is not there or has no `transform.Local`. */
  pose(entity: Entity): Affine | undefined {
    return worldPose(this, entity, (at) => this.get(at, Local));
  }
}
