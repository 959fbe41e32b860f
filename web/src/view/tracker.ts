// Says which place stands for which entity of a view. It does as internal/replication/view/tracker.go, and a trace holds both to that.
import type { Outlook, Place } from "../wire/followed.js";
import type { Frame } from "../wire/frame.js";
import type { Entity } from "../wire/value.js";

/** How many milliseconds an entity stays while it is in no mirror, and the avatar does. */
const maxTransit = 2000, maxAvatarTransit = 10_000;
/** How long one stays that is not expected to show again, but may. */
const grace = 250;
/** How long a tree that was between two sectors at their snapshots is given to show. */
const switchAfter = 750;
/** How long a place that an entity has left is known as that. */
const formerMemory = 60_000;
const generations = 2 ** 21;

/** An entity of the view. */
export interface Subject {
  readonly id: Entity;
  /** Its latest. It is `present` while the mirror has it there, and is otherwise dropped at `until`. */
  place: Place;
  present: boolean;
  until: number;
  /** That of the tree with which it has left, or 0 once the view has lost track of that. */
  root: Entity;
  /** Keeps it out of the view until the snapshots after a break have come. */
  held: boolean;
  /** The place that the view has it from. */
  shown: Place | undefined;
}

/** A sector that has sent a snapshot. */
interface Sector {
  readonly subjects: Map<Entity, Subject>;
  outlook: Outlook | undefined;
  /** It waits for another snapshot. */
  stale: boolean;
}

/** An entity that enters the view, with no `from`, leaves it, with no `to`, or crosses. */
export interface Change {
  readonly id: Entity;
  readonly from: Place | undefined;
  readonly to: Place | undefined;
}

export interface Report {
  readonly sector: string;
  readonly outlook: Outlook | undefined;
  readonly frame: Frame | undefined;
  /** What the frame has taken out of the mirror, in ascending order. */
  readonly gone: readonly Entity[];
  /** The root of each entity whose tree the frame says has left. */
  readonly roots: ReadonlyMap<Entity, Entity>;
}

const keyOf = ({ sector, entity }: Place) => `${entity} ${sector}`;

export function samePlace(a: Place | undefined, b: Place | undefined): boolean {
  return a?.sector === b?.sector && a?.entity === b?.entity;
}

function inOrder({ subjects }: Sector): Subject[] {
  return [...subjects.values()].sort((a, b) => a.place.entity - b.place.entity);
}

export class Tracker {
  readonly sectors = new Map<string, Sector>();
  avatar: Subject | undefined;
  /** As the last Avatar message has it. */
  avatarSector = "";
  /** The avatar's last sector. The view has only those that are one place with it. */
  home: { readonly sector: string; readonly isCell: boolean } | undefined;

  /** The places that entities are known to have left for good, oldest first. */
  private readonly former = new Map<string, { readonly id: Entity; readonly expires: number }>();
  /** The subjects that are not present, and those that may have to be shown otherwise. */
  private away: Subject[] = [];
  private readonly dirty: Subject[] = [];
  /**
   * After a break, what the new snapshots lack leaves, and what is new enters, all at this time. Until then an entity
   * that has crossed meanwhile could be missing, or be there twice. `waiting` has both kinds.
   */
  private switchAt = Infinity;
  private readonly waiting: Subject[] = [];
  private readonly free: Entity[] = [];
  private lastIndex = 0;

  /** Whether the mere passing of time may change anything. */
  get isWaiting(): boolean {
    return this.away.length > 0 || this.switchAt < Infinity;
  }

  /** Returns the sectors that the player needs, with repeats. */
  needed(): string[] {
    const told = [...this.sectors.values()].flatMap(({ outlook }) => outlook?.needs ?? []);
    return [this.avatarSector, this.avatar?.place.sector ?? "", ...told].filter((name) => name !== "");
  }

  at({ sector, entity }: Place): Subject | undefined {
    return this.sectors.get(sector)?.subjects.get(entity);
  }

  /** Returns the view's id for a place, or 0. */
  idOf(place: Place): Entity {
    return this.at(place)?.id ?? this.former.get(keyOf(place))?.id ?? 0;
  }

  apply(now: number, report: Report): void {
    const { sector: name, frame, outlook } = report;
    let sector = this.sectors.get(name);
    const isFirst = !sector;
    if (frame?.snapshot) {
      sector ??= { subjects: new Map(), outlook: undefined, stale: false };
      sector.stale = false;
      this.sectors.set(name, sector);
    }
    if (!sector) return;
    if (outlook) sector.outlook = { ...outlook, arrivals: [] };
    if (frame?.snapshot) {
      this.planSwitch(now, isFirst);
      this.loseTrack(name);
    }
    if (frame) {
      const former = new Map(outlook?.arrivals.map((arrival) => [arrival.entity, arrival.former]));
      this.takeGone(now, sector, report);
      this.takeMoves(now, sector, frame);
      for (const entity of frame.born) this.takeBorn(now, sector, { sector: name, entity }, former.get(entity) ?? []);
    }
    const avatar = outlook && sector.subjects.get(outlook.avatar);
    if (avatar?.present) this.setAvatar(avatar, outlook?.isCell ?? false);
  }

  /** Is told that a sector's frames have ceased for a while. */
  interrupt(name: string): void {
    const sector = this.sectors.get(name);
    if (sector) sector.stale = true;
  }

  /** Is told that the connection has gone. No later snapshot has a place that an entity had left by now, but a server that stores nothing may use its id again. */
  interruptAll(): void {
    for (const sector of this.sectors.values()) sector.stale = true;
    this.former.clear();
  }

  /** Forgets a sector, and returns what that changes. */
  drop(now: number, name: string): Change[] {
    const sector = this.sectors.get(name);
    if (!sector) return [];
    for (const subject of inOrder(sector)) this.sendAway(subject, now);
    if (this.home?.sector === name && !this.home.isCell) {
      this.home = undefined;
      this.reviewAll();
    }
    const changes = this.settle(now);
    this.sectors.delete(name);
    return changes;
  }

  /** Does what is due, and returns the changes since the last call. */
  settle(now: number): Change[] {
    for (const [key, { expires }] of this.former) {
      if (expires > now) break;
      this.former.delete(key);
    }
    // The wait for a snapshot also ends when its sector is dropped, or is needed no more.
    if (this.switchAt < Infinity && !this.hasStale() && !this.isLoading()) this.switchAt = Math.min(this.switchAt, now + switchAfter);
    if (this.switchAt <= now) {
      this.switchAt = Infinity;
      for (const subject of this.waiting.splice(0)) {
        if (!subject.present && subject.root === 0) subject.until = now;
        subject.held = false;
        this.dirty.push(subject);
      }
    }
    this.away = this.away.filter((subject) => {
      if (!subject.present && subject.until <= now && this.at(subject.place) === subject) this.remove(subject);
      return !subject.present && subject.until > now;
    });
    const changes: Change[] = [];
    for (const subject of this.dirty.splice(0)) {
      const to = this.isToShow(subject) ? subject.place : undefined;
      if (!samePlace(to, subject.shown)) changes.push({ id: subject.id, from: subject.shown, to });
      subject.shown = to;
    }
    return changes;
  }

  /** Follows a snapshot, which may be its sector's first. */
  private planSwitch(now: number, isFirst: boolean): void {
    if (this.switchAt === Infinity && (!isFirst || this.hasStale())) this.switchAt = now + maxTransit;
  }

  private hasStale(): boolean {
    return [...this.sectors.values()].some((sector) => sector.stale);
  }

  /** Whether a sector that is needed has yet to send its first snapshot. */
  private isLoading(): boolean {
    return this.needed().some((name) => !this.sectors.has(name));
  }

  /**
   * Has the trees that left a sector before its new snapshot count as what that lacks. The news of what became of
   * them may be lost, and one that has gone on unseen comes back as another entity.
   */
  private loseTrack(sector: string): void {
    for (const subject of this.away) {
      if (subject.root === 0 || subject.place.sector !== sector || samePlace(this.avatar?.place, { sector, entity: subject.root })) continue;
      subject.root = 0;
      this.waiting.push(subject);
    }
  }

  /** Has the members of a tree in transit leave as soon as what is new enters, which may be they under other ids. */
  private loseTree(now: number, root: Place): void {
    for (const subject of this.away) {
      if (subject.root !== root.entity || subject.place.sector !== root.sector) continue;
      subject.root = 0;
      if (this.switchAt === Infinity) subject.until = now;
      else this.waiting.push(subject);
    }
  }

  private sendAway(subject: Subject, until: number): void {
    subject.present = false;
    subject.until = until;
    this.away.push(subject);
  }

  private takeGone(now: number, { subjects }: Sector, { sector, frame, gone, roots }: Report): void {
    for (const entity of gone) {
      const subject = subjects.get(entity);
      if (!subject) continue;
      subject.root = roots.get(entity) ?? 0;
      if (subject.root !== 0) {
        this.sendAway(subject, now + (samePlace(this.avatar?.place, { sector, entity: subject.root }) ? maxAvatarTransit : maxTransit));
      } else if (frame?.snapshot) {
        this.sendAway(subject, now + maxTransit);
        this.waiting.push(subject);
      } else {
        this.sendAway(subject, now);
      }
    }
  }

  /** Cuts short the wait for the trees that are not going to show in another sector. */
  private takeMoves(now: number, { outlook }: Sector, { sector, moves }: Frame): void {
    for (const [position, { kind, entity, other, there }] of moves.entries()) {
      const isBack = kind === "returned" && !moves.slice(position).some((move) => move.kind === "left" && move.entity === entity);
      const isWatched = this.sectors.has(other) || outlook?.needs.includes(other);
      if (!isBack && !(kind === "delivered" && (there === 0 || !isWatched))) continue;
      for (const subject of this.away) {
        if (subject.root === entity && subject.place.sector === sector) subject.until = Math.min(subject.until, isBack ? now : now + grace);
      }
    }
  }

  private takeBorn(now: number, sector: Sector, place: Place, former: readonly Place[]): void {
    if (this.former.has(keyOf(place))) return;
    let subject = this.at(place);
    for (const old of former) {
      const earlier = this.at(old);
      if (!subject) subject = earlier;
      else if (earlier && earlier !== subject) this.sendAway(earlier, now);
    }
    // A player has one avatar, even if no sector remembers the way that it has come.
    const { avatar } = this;
    if (!subject && avatar && place.entity === sector.outlook?.avatar && (!avatar.present || this.sectors.get(avatar.place.sector)?.stale)) {
      subject = avatar;
      this.loseTree(now, avatar.place);
    }
    if (!subject) {
      subject = { id: this.newId(), place, present: true, until: 0, root: 0, held: this.switchAt < Infinity, shown: undefined };
      if (subject.held) this.waiting.push(subject);
    }
    for (const key of former.map(keyOf)) if (!this.former.has(key)) this.former.set(key, { id: subject.id, expires: now + formerMemory });
    this.sectors.get(subject.place.sector)?.subjects.delete(subject.place.entity);
    Object.assign(subject, { place, present: true, root: 0 });
    sector.subjects.set(place.entity, subject);
    this.dirty.push(subject);
  }

  private isNearHome(sector: string, isCell: boolean): boolean {
    return this.home?.sector === sector || (isCell && this.home?.isCell === true);
  }

  private setAvatar(subject: Subject, isCell: boolean): void {
    const elsewhere = !this.isNearHome(subject.place.sector, isCell);
    this.avatar = subject;
    this.home = { sector: subject.place.sector, isCell };
    if (elsewhere) this.reviewAll();
  }

  private reviewAll(): void {
    for (const [, sector] of [...this.sectors].sort(([a], [b]) => (a < b ? -1 : 1))) for (const subject of inOrder(sector)) this.dirty.push(subject);
  }

  private newId(): Entity {
    const freed = this.free.pop();
    return freed === undefined ? ++this.lastIndex * generations : freed + 1;
  }

  private remove(subject: Subject): void {
    this.sectors.get(subject.place.sector)?.subjects.delete(subject.place.entity);
    this.dirty.push(subject);
    if (subject.id % generations < generations - 1) this.free.push(subject.id);
    if (this.avatar === subject) this.avatar = undefined;
  }

  private isToShow(subject: Subject): boolean {
    const { place, held, present, shown } = subject;
    if (this.at(place) !== subject || held || (!present && !samePlace(shown, place))) return false;
    return !this.home || this.isNearHome(place.sector, this.sectors.get(place.sector)?.outlook?.isCell ?? false);
  }
}
