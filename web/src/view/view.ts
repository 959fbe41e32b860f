import type { Calls, Target } from "../calls.js";
import type { CallOptions, Client } from "../client.js";
import { Key, type CommandType, type RequestType } from "../descriptor.js";
import type { Vec3 } from "../geom.js";
import { Listeners, type Stop } from "../listeners.js";
import { Mirror } from "../mirror.js";
import { ChangeSet } from "../store.js";
import type { Named } from "../table.js";
import type { Handoff } from "../watches.js";
import type { Edge } from "../wire/edges.js";
import type { Outlook, Place } from "../wire/followed.js";
import { indexOf, type Frame } from "../wire/frame.js";
import type { WireType } from "../wire/manifest.js";
import { equal, type Entity } from "../wire/value.js";
import { Needs } from "./needs.js";
import { hasEntities, renamed } from "./rename.js";
import { Tracker, samePlace, type Change } from "./tracker.js";

/** How often the view looks at the clock while it waits for time to pass, in milliseconds. */
const beat = 50;

/**
 * All that the player sees as one world, whichever sectors have it. `Client.view` gives it, and it is read as a mirror is.
 *
 * An entity keeps its id as it crosses between sectors, and so do the members of its tree. Entity fields and edges have the
 * view's ids. So `observeQuery` hears of what comes into sight and leaves it, and not of crossings. Between two sectors an entity
 * stays as it was, for up to two seconds. With an avatar, the view has the avatar's sector and, if that is a cell, the other
 * watched cells. Otherwise it has all watched sectors. Resources are only in the mirrors.
 */
export class View extends Mirror {
  /** @internal The entities that the last frame has given another place. */
  crossings: Handoff[] = [];
  private readonly tracker = new Tracker();
  private readonly needs: Needs;
  /** Where each entity is shown from. */
  private readonly places = new Map<Entity, Place>();
  private readonly avatars = new Listeners<Entity>();
  /** What has changed since the subscribers last heard. */
  private unpublished = new ChangeSet();
  private announced: Entity = 0;
  private avatarKey = "";
  private mapSize: Vec3 | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private reviewing = false;

  /** @internal */
  constructor(private readonly client: Client, private readonly calls: Calls) {
    super("");
    this.needs = new Needs(client, this.tracker);
    this.head.status = "loading";
    client.watches.ended.add((sector) => {
      if (["unwatched", "refused"].includes(client.mirror(sector).status)) this.merge(this.tracker.drop(performance.now(), sector));
      else this.tracker.interrupt(sector);
      this.review();
    });
    client.connection.changes.add(({ status }) => {
      if (status !== "open") this.tracker.interruptAll();
      this.review();
    });
  }

  /** The player's avatar, or 0 while the view lacks it. */
  get avatar(): Entity {
    const { avatar } = this.tracker;
    return avatar?.shown ? avatar.id : 0;
  }

  /** Calls a listener when `avatar` changes, which it does not as the avatar crosses. */
  onAvatar(listener: (avatar: Entity) => void): Stop {
    return this.avatars.add(listener);
  }

  /** Returns the sector that has an entity of the view, or last had it, and its id there. */
  place(entity: Entity): Place | undefined {
    return this.places.get(entity);
  }

  /** Returns the view's id for an entity of a sector, such as one that an event names, or 0 if the view lacks it. */
  find(place: Place): Entity {
    const id = this.tracker.idOf(place);
    return this.places.has(id) ? id : 0;
  }

  /**
   * Is `Client.command` for the player's avatar, wherever that is. It waits for the view to have the avatar, and rejects as
   * `cancelled` after 30 seconds without.
   *
   * Entities in the value have the view's ids. The avatar's sector gets its own as they are, and those of a neighbouring cell as
   * ghosts. Any other is a TypeError. If the avatar crosses first, the command goes after it with the ids that hold there. It
   * rejects as `moved` if an entity has none, or if that takes over five seconds.
   */
  command<T>(type: CommandType<T>, value: NoInfer<T>, options: CallOptions = {}): Promise<unknown> {
    return this.call(type, value, options);
  }

  /** Is `Client.request` for the player's avatar, as `command` is. Entities in the answer have the ids of the avatar's sector. */
  request<T, A>(type: RequestType<T, A>, value: NoInfer<T>, options: CallOptions = {}): Promise<A> {
    return this.call(type, value, options) as Promise<A>;
  }

  /** @internal The size of a map that wraps, unless the avatar is off the map. */
  get period(): Vec3 | undefined {
    return this.tracker.home?.isCell === false ? undefined : this.mapSize;
  }

  /** @internal Reports whether a sector's entity is the one that the view has, be it still in that mirror or not. */
  shows(place: Place): boolean {
    return samePlace(this.tracker.at(place)?.shown, place);
  }

  /** @internal Takes an Avatar message. */
  setAvatar(sector: string, key: string): void {
    this.tracker.avatarSector = sector;
    this.avatarKey = key;
    this.client.watches.retry(sector); // An instance admits the player once their avatar is there.
    this.review();
  }

  /** @internal Comes before a frame is applied. It returns the root of each entity whose tree leaves. */
  prepare(mirror: Mirror, { moves }: Frame): Map<Entity, Entity> {
    const roots = new Map<Entity, Entity>();
    for (const { kind, entity: root } of moves) {
      if (kind === "left" && mirror.alive(root)) for (const member of [root, ...mirror.descendants(root)]) roots.set(member, root);
    }
    return roots;
  }

  /** @internal Follows a mirror that has taken a message. Nobody hears of that until `review`. */
  apply({ sector }: Mirror, outlook: Outlook | undefined, applied?: { frame: Frame; changes: ChangeSet; roots: ReadonlyMap<Entity, Entity> }): void {
    const now = performance.now();
    const { frame, changes = new ChangeSet(), roots = new Map<Entity, Entity>() } = applied ?? {};
    const [X = 0, Y = 0, Z = 0] = outlook?.period ?? [];
    if (X || Y || Z) this.mapSize = { X, Y, Z };
    this.tracker.apply(now, { sector, outlook, frame, gone: [...changes.gone].sort((a, b) => a - b), roots });
    const settled = this.tracker.settle(now);
    this.crossings = settled.flatMap(({ from, to }) => (from && to ? [{ from, to }] : []));
    this.merge(settled);
    for (const type of this.types()) {
      const named = namedAs(type);
      // After a break the same value may name other entities of the view.
      const touched = frame?.snapshot && (type.kind === "relation" || hasEntities(type.schema)) ? frame.born : changes.of(named);
      for (const entity of touched) this.copy(type, { sector, entity });
    }
  }

  /** @internal Does what is due, tells the listeners, and watches what is needed. */
  review(): void {
    if (this.reviewing) return;
    this.reviewing = true;
    const now = performance.now();
    this.merge(this.tracker.settle(now));
    if (!this.client.connection.ended) this.needs.review(now);
    this.reviewing = false;
    this.calls.readdress();
    this.announce();
    if (this.timer !== undefined || this.client.connection.ended || !(this.tracker.isWaiting || this.needs.lingers)) return;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.review();
    }, beat);
  }

  private announce(): void {
    const sectors = [...this.tracker.sectors.values()];
    const status = sectors.length === 0 ? "loading" : sectors.some((sector) => sector.stale) ? "stale" : "live";
    const changes = this.unpublished;
    if (status !== this.head.status || changes.born.size + changes.gone.size > 0 || !changes.values[Symbol.iterator]().next().done) {
      this.head.status = status;
      this.unpublished = new ChangeSet();
      this.publish(changes);
    }
    if (this.announced === this.avatar) return;
    this.announced = this.avatar;
    this.avatars.emit(this.announced);
  }

  private types(): WireType[] {
    return this.client.connection.manifest.filter(({ kind }) => kind === "component" || kind === "relation" || kind === "key");
  }

  private merge(changes: readonly Change[]): void {
    if (changes.length === 0) return;
    const gone = changes.filter(({ to }) => !to).map(({ id }) => id);
    for (const id of gone) this.places.delete(id);
    this.store.remove(new Set(gone.map(indexOf)), this.unpublished);
    for (const { id, from, to } of changes) {
      if (to) this.places.set(id, to);
      if (!to || from) continue;
      this.store.ids.set(indexOf(id), id);
      this.unpublished.born.add(id);
    }
    for (const type of this.types()) {
      for (const { to } of changes) {
        if (!to) continue;
        this.copy(type, to);
        const sources = type.kind === "relation" ? this.client.mirror(to.sector).store.sources.get(type)?.get(to.entity) : undefined;
        for (const entity of sources ?? []) this.copy(type, { sector: to.sector, entity });
      }
    }
  }

  /** Gives the entity that is shown from a place what its mirror has of one type. */
  private copy(type: WireType, place: Place): void {
    const subject = this.tracker.at(place);
    if (!subject?.present || !subject.shown) return;
    const named = namedAs(type);
    const rename = (entity: Entity) => this.tracker.idOf({ sector: place.sector, entity });
    const there = this.client.mirror(place.sector).store.columns.get(named)?.get(place.entity);
    let value = there;
    if (there !== undefined && type.kind === "relation") {
      const edges = (there as readonly Edge[]).map((edge) => ({ target: rename(edge.target), value: renamed(type.schema, edge.value, rename) }));
      const shown = edges.filter((edge) => this.places.has(edge.target));
      value = shown.length > 0 ? shown : undefined;
    } else if (there !== undefined) {
      value = renamed(type.schema, there, rename);
    }
    if (!equal(this.store.columns.get(named)?.get(subject.id), value)) this.store.set(named, subject.id, value, this.unpublished);
  }

  private async call(type: CommandType | RequestType, value: unknown, { signal }: CallOptions): Promise<unknown> {
    let last: Place | undefined;
    const follow = (): Target | undefined => {
      const place = this.places.get(this.avatar);
      if (!place || this.avatarKey === "" || samePlace(place, last)) return undefined;
      last = place;
      return { sector: place.sector, key: this.avatarKey, value: this.forSector(place.sector, type, value) };
    };
    return (await this.calls.start({ type, sector: "", key: "", ...follow(), signal, follow })).value;
  }

  /** Returns a value with the ids by which a sector knows its entities. */
  private forSector<T>(sector: string, { kind, name }: Named, value: T): T {
    const schema = this.client.connection.manifest.find((type) => type.kind === kind && type.name === name)?.schema;
    const rename = (id: Entity) => {
      const place = this.places.get(id);
      const offset = place?.sector === sector ? 0 : this.tracker.sectors.get(sector)?.outlook?.neighbours.find((cell) => cell.sector === place?.sector)?.entity;
      if (!place || offset === undefined) throw new TypeError(`${name} holds the entity ${id}, which is neither in the avatar's sector nor in a cell beside it`);
      return offset + place.entity;
    };
    return schema ? (renamed(schema, value, rename) as T) : value;
  }
}

function namedAs(type: WireType): Named {
  return type.kind === "key" ? Key : type;
}
