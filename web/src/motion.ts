import type { Client } from "./client.js";
import { AdaptiveDelay } from "./delay.js";
import type { ComponentType } from "./descriptor.js";
import { multiply, translation, type Affine, type Vec3 } from "./geom.js";
import type { Stop } from "./listeners.js";
import type { Mirror } from "./mirror.js";
import type { ChangeSet } from "./store.js";
import { ensure } from "./table.js";
import { FrameClock, Track } from "./track.js";
import { AttachedTo, Local, Offset, Socket, worldPose } from "./transform.js";
import type { View } from "./view/view.js";
import type { Place } from "./watches.js";
import type { Frame, Move } from "./wire/frame.js";
import type { Entity } from "./wire/value.js";
import { World } from "./world.js";

export interface MotionOptions {
  /**
   * How many milliseconds the poses lag the frames by. By default that starts at three ticks, and adapts to the time between
   * frames and their jitter, with the drawn time running at most a tenth fast or slow.
   */
  readonly delay?: number;
  /** Where a sector's origin lies, for a game whose sectors have coordinates of their own. */
  readonly origin?: (sector: string) => Vec3;
  /** The size of a map that wraps at its edges, with 0 for an axis that does not. A root glides across them the short way. With a view, the default is that of the grid. */
  readonly period?: Vec3;
  /** A local position that changes by more than this jumps, and does not glide. */
  readonly teleport?: number;
  /** The clock, in milliseconds. The default is `performance.now`. */
  readonly now?: () => number;
}

/** Something to draw. A predicted spawn has a negative `entity` until the server's takes its place. */
export interface Body<T> extends Place {
  /** Its id in the client's view, which stays as it crosses. It is 0 if there is no view, or that lacks it. */
  readonly id: Entity;
  /** It is the predicted value, if there is one. */
  readonly value: T;
  readonly pose: Affine;
  /** Has the entity's other components and its tree. For a tree between two sectors, it is a copy from when that left. It does not have predicted values, but for a spawn with a negative id. */
  readonly world: World;
  /** It is the entity that the client controls or one of its spawns, and is being predicted. */
  readonly predicted: boolean;
}

/** Where poses are read from: a mirror, or the copy of a tree that has left its sector and is drawn until it shows in the next. */
interface PoseSource {
  readonly world: World;
  readonly tracks: Map<Entity, Track>;
  readonly until: number;
  /** Is set for a tree. */
  readonly root?: Entity;
}

/** What is kept for drawing one sector. */
class SectorState {
  readonly clock = new FrameClock();
  readonly tracks = new Map<Entity, Track>();
  /** The trees that have left, by root. */
  readonly inTransit = new Map<Entity, PoseSource>();
  /** The entities that another sector has shown to have arrived before this one has shown them leave. */
  readonly superseded = new Set<Entity>();
}

/** How many milliseconds a tree is drawn for while it is in no sector. */
const maxTransitTime = 2000;
/** How many milliseconds a page may go without drawing, and still count as showing what it last drew. */
const maxPictureAge = 500;
const zero: Vec3 = { X: 0, Y: 0, Z: 0 };

/** Returns the source of a predicted spawn that no mirror has. */
function alone(world: World): PoseSource {
  return { world, tracks: new Map(), until: Infinity };
}

/** Reports whether an entity's local pose is relative to another's. A parent whose pose is hidden counts as the world. */
function isAttached(world: World, entity: Entity): boolean {
  const parent = world.target(entity, AttachedTo);
  return parent !== 0 && world.has(parent, Local);
}

/** Returns the whole periods that bring a position as near to another as it can be. */
function laps(from: Vec3, to: Vec3, period: Vec3): Vec3 {
  const along = (axis: keyof Vec3) => period[axis] && period[axis] * Math.round((to[axis] - from[axis]) / period[axis]);
  return { X: along("X"), Y: along("Y"), Z: along("Z") };
}

/** Moves a track by whole periods, so that it ends as near to a position as it can. */
function unwrap(track: Track, to: Vec3, period: Vec3): Track {
  const { X: x, Y: y, Z: z } = laps(track.latest.Position, to, period);
  return x || y || z ? track.map(({ Position: p, ...rest }) => ({ ...rest, Position: { X: p.X + x, Y: p.Y + y, Z: p.Z + z } })) : track;
}

/** A move names only the root, so what is attached below that is recognised by being the one part mounted at its position. */
function carryParts(source: PoseSource, oldRoot: Entity, world: World, root: Entity, carried: Map<Entity, Track>): void {
  const mounts = (of: World, parent: Entity) => {
    const parts = new Map<string, Entity>();
    for (const part of of.sources(parent, AttachedTo)) {
      const mount = JSON.stringify([of.get(part, Socket), of.get(part, Local)?.Position]);
      parts.set(mount, parts.has(mount) ? 0 : part);
    }
    return parts;
  };
  const pairs = new Map([[root, oldRoot]]);
  for (const [parent, oldParent] of pairs) {
    const oldParts = mounts(source.world, oldParent);
    for (const [mount, part] of mounts(world, parent)) {
      const old = oldParts.get(mount) ?? 0;
      const track = source.tracks.get(old);
      if (part === 0 || !track) continue;
      pairs.set(part, old);
      carried.set(part, track.map((pose) => pose));
    }
  }
}

/**
 * Gives world poses between frames, for all the sectors that a client watches. A tree that crosses a border is drawn once throughout.
 * If the client has a view, it draws what that has. On a map that wraps, each pose is then the one nearest to the avatar.
 *
 * While `client.control` predicts, its entity and that one's spawns are drawn ahead of the server, with errors eased out, and
 * what is attached to them follows. `pose` and `bodies` first sample an input that is due, so they may call the control's sampler and listeners.
 */
export class Motion {
  private readonly sectors = new Map<string, SectorState>();
  private readonly stops: Stop[];
  private readonly now: () => number;
  private adaptive = new AdaptiveDelay(0);
  /** The time for which poses were last asked. */
  private drawnAt = -Infinity;

  constructor(private readonly client: Client, private readonly options: MotionOptions = {}) {
    this.now = options.now ?? (() => performance.now());
    this.stops = [
      client.watches.moves.add(({ mirror, move }) => {
        if (move.kind === "left") this.depart(mirror, move);
        else if (move.kind === "delivered") this.deliver(mirror, move);
      }),
      client.watches.snapshots.add(({ mirror, frame }) => { if (this.view) this.keepLosses(mirror, frame); }),
      client.watches.frames.add(({ mirror, frame, changes, afterGap }) => { this.record(mirror, frame, changes, afterGap); }),
      // A sector in which nothing moves sends only states, and its time goes on.
      client.watches.updates.add(({ mirror, frame, state }) => { if (state && !frame) this.advance(mirror.sector, state.time / 1000, this.now()); }),
      client.watches.ended.add((sector) => { if (client.mirror(sector).status === "unwatched") this.sectors.get(sector)?.tracks.clear(); }),
      client.crossings.add(({ from }) => { this.supersede(from); }),
      () => { client.motions = client.motions.filter((motion) => motion !== this); },
    ];
    client.motions.push(this);
  }

  stop(): void {
    for (const stop of this.stops.splice(0)) stop();
    this.sectors.clear();
  }

  /** Returns the world pose to draw an entity at, or undefined if it has no `transform.Local`, or is neither in its sector nor on its way from there. A number is an id of the view. */
  pose(of: Place | Entity, now = this.now()): Affine | undefined {
    this.poll();
    this.drawnAt = now;
    const place = typeof of === "number" ? this.view?.place(of) : of;
    if (!place) return undefined;
    const { sector, entity } = place;
    const predicted = this.client.steering?.ahead.find({ sector, entity });
    const source = predicted && entity < 0 ? alone(predicted.world) : this.sourceOf(sector, entity, now);
    return source && !predicted?.gone ? this.poseIn(sector, source, entity, now) : undefined;
  }

  /** Returns every entity with a component and a `transform.Local`, in the watched sectors or between them, and the pose to draw it at. */
  bodies<T>(type: ComponentType<T>, now = this.now()): Body<T>[] {
    this.poll();
    this.drawnAt = now;
    const ahead = this.client.steering?.ahead;
    const bodies: Body<T>[] = [];
    for (const mirror of this.client.mirrors()) {
      const { sector } = mirror;
      const { tracks, inTransit, superseded } = this.stateOf(sector);
      const predicted = ahead?.bodies().filter((body) => body.sector === sector && body.world.has(body.entity, type)) ?? [];
      const spawns = predicted.filter((body) => body.entity < 0).map((body) => alone(body.world));
      for (const source of [{ world: mirror, tracks, until: Infinity }, ...inTransit.values(), ...spawns]) {
        if (!this.shows(sector, source, now)) continue;
        const { world } = source;
        const gained = predicted.map((body) => body.entity).filter((entity) => world.alive(entity) && !world.has(entity, type));
        for (const entity of [...world.select({ with: [type] }), ...gained]) {
          const place = { sector, entity };
          const value = ahead ? ahead.get(world, place, type) : world.get(entity, type);
          const prediction = ahead?.find(place);
          const hidden = this.view && entity > 0 ? !this.view.shows(place) && !(prediction && !mirror.alive(entity)) : superseded.has(entity);
          if (value === undefined || hidden || prediction?.gone) continue;
          const pose = this.poseIn(sector, source, entity, now);
          if (pose) bodies.push({ sector, entity, id: this.view?.find(place) ?? 0, value, world, pose, predicted: prediction !== undefined });
        }
      }
    }
    return bodies;
  }

  /** How many milliseconds the interpolated poses lag the frames by at present. */
  get delay(): number {
    return this.delayAt(this.now());
  }

  /** @internal How many milliseconds ago the picture that the player has was drawn. For a page that draws nothing it is 0. */
  get pictureAge(): number {
    const age = Math.max(this.now() - this.drawnAt, 0);
    return age > maxPictureAge ? 0 : age;
  }

  /** @internal Returns the sector's time that was drawn some milliseconds ago, or undefined if it has sent no frame. */
  timeDrawn(sector: string, ago: number): number | undefined {
    const then = this.now() - ago;
    return this.stateOf(sector).clock.timeAt(then - this.delayAt(then));
  }

  private get view(): View | undefined {
    return this.client.watches.view;
  }

  private get period(): Vec3 | undefined {
    return this.options.period ?? this.view?.period;
  }

  private delayAt(now: number): number {
    const tick = this.client.session?.tickInterval ?? 0;
    if (this.adaptive.tick !== tick) this.adaptive = new AdaptiveDelay(tick);
    return this.options.delay ?? this.adaptive.at(now);
  }

  /** Has the control sample what is due, and tells it what counts as a jump. A step over the edge of a map that wraps does. */
  private poll(): void {
    const control = this.client.steering;
    if (!control) return;
    const { X, Y, Z } = this.period ?? zero;
    const least = Math.min(this.options.teleport ?? Infinity, X / 2 || Infinity, Y / 2 || Infinity, Z / 2 || Infinity);
    control.ahead.teleport = least === Infinity ? 0 : least;
    control.poll();
  }

  /** Reports whether a source is drawn. The tree of the controlled entity is for as long as the control waits for that to arrive. */
  private shows(sector: string, { world, until, root }: PoseSource, now: number): boolean {
    if (this.view && root !== undefined ? this.view.shows({ sector, entity: root }) : until > now) return true;
    const place = this.client.steering?.place;
    return place?.sector === sector && world.alive(place.entity);
  }

  /** Stops drawing a tree where it was, as it shows in another sector. */
  private supersede({ sector, entity }: Place): void {
    const { inTransit, superseded } = this.stateOf(sector);
    for (const [root, { world }] of inTransit) if (world.alive(entity)) inTransit.delete(root);
    const mirror = this.client.mirror(sector);
    if (mirror.alive(entity)) for (const old of [entity, ...mirror.descendants(entity)]) superseded.add(old);
  }

  private stateOf(sector: string): SectorState {
    return ensure(this.sectors, sector, () => new SectorState());
  }

  /** Without a time, it also finds a tree that is drawn no more. */
  private sourceOf(sector: string, entity: Entity, now?: number): PoseSource | undefined {
    const { tracks, inTransit } = this.stateOf(sector);
    const world = this.client.mirror(sector);
    if (world.alive(entity)) return { world, tracks, until: Infinity };
    return [...inTransit.values()].find((t) => (now === undefined || this.shows(sector, t, now)) && t.world.alive(entity));
  }

  private poseIn(sector: string, { world, tracks }: PoseSource, entity: Entity, now: number): Affine | undefined {
    const playhead = now - this.delayAt(now);
    const pose = worldPose(world, entity, (at) => this.predictedPose({ sector, entity: at }, now) ?? tracks.get(at)?.sample(playhead) ?? world.get(at, Local));
    const origin = this.options.origin?.(sector) ?? (pose && this.lapsToAvatar(pose));
    return origin && pose ? multiply([[1, 0, 0, origin.X], [0, 1, 0, origin.Y], [0, 0, 1, origin.Z]], pose) : pose;
  }

  /** Returns what puts a pose on the avatar's side of the seam of a map that wraps. */
  private lapsToAvatar(pose: Affine): Vec3 | undefined {
    const { view } = this;
    const avatar = view?.get(view.avatar, Local)?.Position;
    return avatar && view.period && laps(translation(pose), avatar, view.period);
  }

  private predictedPose(place: Place, now: number): Local | undefined {
    const ahead = this.client.steering?.ahead;
    const body = ahead?.find(place);
    // A control keeps to the page's clock.
    return body && ahead?.pose(body, this.options.now ? now - this.now() + performance.now() : now);
  }

  /** Copies the trees that a snapshot lacks, as they may have crossed during the break. */
  private keepLosses(mirror: Mirror, { born }: Frame): void {
    const kept = new Set([0, ...born]);
    for (const entity of mirror.entities()) if (!kept.has(entity) && kept.has(mirror.parent(entity))) this.depart(mirror, { entity });
  }

  private depart(mirror: Mirror, { entity: root, other }: Pick<Move, "entity"> & Partial<Move>): void {
    const state = this.stateOf(mirror.sector);
    if (!mirror.alive(root) || state.superseded.has(root)) return;
    const tree = [root, ...mirror.descendants(root)];
    const tracks = new Map<Entity, Track>();
    for (const entity of tree) {
      const track = state.tracks.get(entity);
      if (track) tracks.set(entity, track);
    }
    const awaited = other !== undefined && this.client.mirror(other).status !== "unwatched";
    state.inTransit.set(root, { world: new World(mirror.store.copy(tree)), tracks, root, until: this.now() + (awaited ? maxTransitTime : this.delay) });
  }

  /** A tree that has been delivered and does not show soon is hidden, or has passed through in one frame. */
  private deliver(mirror: Mirror, { entity: root }: Move): void {
    const { inTransit } = this.stateOf(mirror.sector), tree = inTransit.get(root);
    if (tree) inTransit.set(root, { ...tree, until: Math.min(tree.until, this.now() + this.delay) });
  }

  private advance(sector: string, time: number, now: number): void {
    const { clock } = this.stateOf(sector);
    const delay = this.delayAt(now);
    this.adaptive.observe(now, now - clock.at, time - clock.time);
    clock.advance(time, now, delay);
  }

  private record(mirror: Mirror, frame: Frame, changes: ChangeSet, afterGap: boolean): void {
    const now = this.now();
    const playhead = now - this.delay;
    const { clock, tracks, inTransit, superseded } = this.stateOf(mirror.sector);
    this.advance(mirror.sector, mirror.time, now);
    if (afterGap) tracks.clear();
    if (frame.snapshot) superseded.clear();
    for (const entity of changes.gone) superseded.delete(entity);
    // Local poses in two frames of reference do not blend.
    for (const parent of changes.members.get(Local) ?? []) for (const part of mirror.sources(parent, AttachedTo)) tracks.delete(part);
    for (const type of [AttachedTo, Socket, Offset]) for (const entity of changes.of(type)) tracks.delete(entity);

    const carried = this.carry(mirror, frame.moves, now);
    for (const [root, tree] of inTransit) if (!this.shows(mirror.sector, tree, now) || mirror.alive(root)) inTransit.delete(root);
    for (const entity of afterGap ? mirror.select({ with: [Local] }) : changes.of(Local)) {
      const pose = mirror.get(entity, Local);
      let track = carried.get(entity) ?? tracks.get(entity);
      if (pose && track && this.period && !isAttached(mirror, entity)) track = unwrap(track, pose.Position, this.period);
      if (!pose) tracks.delete(entity);
      else if (!track || this.jumps(track.latest, pose)) tracks.set(entity, new Track(clock.at, pose));
      else {
        track.add(clock.at, pose, carried.has(entity) ? playhead : clock.before, playhead, carried.has(entity));
        tracks.set(entity, track);
      }
    }
  }

  /** Returns the tracks that arriving entities bring along, and stops drawing those where they were. */
  private carry(mirror: Mirror, moves: readonly Move[], now: number): Map<Entity, Track> {
    const carried = new Map<Entity, Track>();
    // A view knows the ids of a tree's members too, and those of a tree that a snapshot has brought.
    const crossed = this.view?.crossings.map(({ from, to }) => ({ entity: to.entity, other: from.sector, there: from.entity }));
    const told = crossed ?? moves.filter((move) => move.kind === "arrived" && move.there !== 0);
    const arrivals = told.map((move) => ({ move, source: this.sourceOf(move.other, move.there, crossed ? undefined : now) }));
    for (const { move: { entity, other, there }, source } of arrivals) {
      if (!source) continue;
      this.supersede({ sector: other, entity: there });
      const track = source.tracks.get(there);
      const attached = isAttached(mirror, entity);
      if (!track || attached !== isAttached(source.world, there)) continue;
      const [from = zero, to = zero] = attached ? [] : [other, mirror.sector].map((sector) => this.options.origin?.(sector));
      carried.set(entity, track.map(({ Position: p, ...rest }) => ({ ...rest, Position: { X: p.X + from.X - to.X, Y: p.Y + from.Y - to.Y, Z: p.Z + from.Z - to.Z } })));
      if (!crossed) carryParts(source, there, mirror, entity, carried);
    }
    return carried;
  }

  private jumps({ Position: a }: Local, { Position: b }: Local): boolean {
    return this.options.teleport !== undefined && Math.hypot(a.X - b.X, a.Y - b.Y, a.Z - b.Z) > this.options.teleport;
  }
}
