import type { ComponentType, RelationType, ResourceType } from "./descriptor.js";
import { Listeners, type Stop } from "./listeners.js";
import { ChangeSet, Store, type Changes } from "./store.js";
import { TypeTable, ensure } from "./table.js";
import type { Entity } from "./wire/value.js";
import { World, type Filter, type Row } from "./world.js";

/**
 * How current a mirror is. It is `loading` until its first snapshot, and `stale` while it waits for another.
 * An `unwatched` one is empty, as is one that the server has `refused` to fill.
 */
export type MirrorStatus = "unwatched" | "loading" | "live" | "stale" | "refused";

/** Hears of the entities that come to match a query, change one of its components, and cease to match. */
export interface QueryObserver<Types extends readonly ComponentType[]> {
  enter?: (...row: Row<Types>) => void;
  update?: (...row: Row<Types>) => void;
  /** Gets the values that the entity had when it last matched. */
  exit?: (...row: Row<Types>) => void;
}

/** What a player sees of one sector. Subscribers hear after a whole frame has been applied. */
export class Mirror extends World {
  /** @internal */
  readonly head = { status: "unwatched" as MirrorStatus, reason: "", tick: 0, time: 0 };
  /** @internal */
  readonly subscribers = new Listeners<ChangeSet>();
  private readonly observers = new TypeTable(() => new Map<Entity, Listeners<undefined>>());

  /** @internal */
  constructor(sector: string) {
    super(new Store());
    this.sector = sector;
  }

  readonly sector: string;

  get status(): MirrorStatus {
    return this.head.status;
  }

  /** Why the server has stopped sending the sector, if it has. */
  get reason(): string {
    return this.head.reason;
  }

  get tick(): number {
    return this.head.tick;
  }

  /** The sector's time, in milliseconds. */
  get time(): number {
    return this.head.time;
  }

  /** Calls a listener after each frame, and when the status changes. */
  subscribe(listener: (changes: Changes) => void): Stop {
    return this.subscribers.add(listener);
  }

  /** Calls a listener when one entity's component changes, with undefined if it has gone. For a resource, give entity 0. */
  observe<T>(entity: Entity, type: ComponentType<T> | ResourceType<T>, listener: (value: T | undefined) => void): Stop {
    const entities = this.observers.ensure(type);
    const listeners = ensure(entities, entity, () => new Listeners());
    const stop = listeners.add(() => { listener(this.store.columns.get(type)?.get(entity) as T | undefined); });
    return () => {
      stop();
      if (entities.get(entity)?.size === 0) entities.delete(entity);
    };
  }

  /** Follows a query, starting with `enter` for each entity that matches already. A frame costs in proportion to what it changed. */
  observeQuery<const Types extends readonly ComponentType[]>(types: Types, observer: QueryObserver<Types>): Stop;
  /** Follows a query that has a filter. */
  observeQuery<const Types extends readonly ComponentType[]>(types: Types, filter: Filter, observer: QueryObserver<Types>): Stop;
  observeQuery<const Types extends readonly ComponentType[]>(types: Types, ...rest: [QueryObserver<Types>] | [Filter, QueryObserver<Types>]): Stop {
    const [filter, observer]: [Filter, QueryObserver<Types>] = rest.length === 1 ? [{}, rest[0]] : rest;
    const wanted = [...types, ...(filter.with ?? [])];
    const unwanted: readonly (ComponentType | RelationType)[] = filter.without ?? [];
    const members = new Map<Entity, Row<Types>>();
    const visit = (entity: Entity, changed: boolean) => {
      const last = members.get(entity);
      if (!this.alive(entity) || !wanted.every((t) => this.has(entity, t)) || unwanted.some((t) => this.has(entity, t))) {
        members.delete(entity);
        if (last) observer.exit?.(...last);
      } else if (!last || changed) {
        const row = [entity, ...types.map((type) => this.get(entity, type))] as unknown as Row<Types>;
        members.set(entity, row);
        if (last) observer.update?.(...row);
        else observer.enter?.(...row);
      }
    };
    for (const entity of this.select({ with: wanted, without: unwanted })) visit(entity, false);
    return this.subscribe((changes) => {
      const touched = new Set([changes.gone, changes.born, ...[...wanted, ...unwanted].map((t) => changes.of(t))].flatMap((set) => [...set]));
      for (const entity of touched) visit(entity, types.some((type) => changes.of(type).has(entity)));
    });
  }

  /** @internal */
  publish(changes: ChangeSet): void {
    this.subscribers.emit(changes);
    for (const [type, observed] of this.observers) {
      for (const entity of observed.size > 0 ? changes.of(type) : []) observed.get(entity)?.emit(undefined);
    }
  }

  /** @internal */
  mark(status: MirrorStatus, reason = ""): void {
    if (status === this.head.status && reason === this.head.reason) return;
    Object.assign(this.head, { status, reason });
    const empty = status === "unwatched" || status === "refused";
    this.publish(empty ? this.store.prepare({ snapshot: true, gone: [], born: [], sections: [] })() : new ChangeSet());
  }
}
