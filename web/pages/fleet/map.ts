import { Motion, translation, type Client, type Stop, type View } from "@orrery/client";
import { createSignal } from "solid-js";
import { drawNames, drawSectors } from "./backdrop.js";
import { Camera, type Point, type Tile } from "./camera.js";
import { Owner, Ship, type SurveyAnswer as Chart } from "./game.js";
import { Lag } from "./lag.js";
import { ShipPainter } from "./ships.js";

/** How many milliseconds the camera takes to close most of the gap to the ship that it follows. */
const cameraLag = 160;
/** How many ticks the poses lag the frames by. */
const delayTicks = 2.4;
/** How many milliseconds pass between paintings while the page needs its time to catch up with the server. */
const catchUpPause = 400;

/** Paints the fleet on a canvas, and watches the sectors that are in view. */
export class FleetMap {
  readonly camera: Camera;
  readonly lag: Lag;
  readonly following: () => boolean;
  readonly setFollowing: (on: boolean) => void;
  /** How many times it has been painted. */
  paintings = 0;
  /** How many ships were in the watched sectors, or between them, at the last painting. */
  population = 0;
  /** Where the player's ship was last drawn. */
  private own: Point | undefined;
  private readonly view: View;
  private readonly motion: Motion;
  private readonly pen: CanvasRenderingContext2D;
  private readonly ships: ShipPainter;
  private readonly watched = new Map<string, Stop>();
  private painted = performance.now();
  private request = 0;

  constructor(private readonly client: Client, private readonly chart: Chart, private readonly canvas: HTMLCanvasElement) {
    const pen = canvas.getContext("2d", { alpha: false });
    if (!pen) throw new Error("this browser has no 2D canvas");
    [this.following, this.setFollowing] = createSignal(true);
    this.pen = pen;
    this.camera = new Camera(chart);
    this.lag = new Lag(client);
    this.view = client.view();
    this.motion = new Motion(client, { delay: delayTicks * (client.session?.tickInterval ?? 0) });
    this.ships = new ShipPainter(pen, this.camera, chart, this.motion);
    this.schedule();
  }

  stop(): void {
    cancelAnimationFrame(this.request);
    this.motion.stop();
    this.lag.stop();
    this.watch([]);
  }

  get showsOwnShip(): boolean {
    return this.own !== undefined;
  }

  /** Returns the heading from the player's ship to a point of the screen. */
  headingTo(screen: Point): number | undefined {
    if (!this.own) return undefined;
    const from = this.camera.nearest(this.own), to = this.camera.toMap(screen);
    return Math.atan2(to.y - from.y, to.x - from.x);
  }

  private schedule(): void {
    this.request = requestAnimationFrame((now) => {
      this.schedule();
      if (!this.lag.behind || now - this.painted > catchUpPause) this.paint(now);
    });
  }

  private paint(now: number): void {
    const { camera } = this, player = this.client.session?.player;
    const bodies = this.motion.bodies(Ship, now);
    const mine = bodies.find(({ id }) => this.view.get(id, Owner)?.Player === player);
    this.own = mine && { x: translation(mine.pose).X, y: translation(mine.pose).Y };
    if (this.own && this.following()) camera.approach(this.own, 1 - Math.exp(Math.min(0, this.painted - now) / cameraLag));
    this.painted = now;
    this.paintings++;
    this.population = bodies.length;

    this.fitCanvas();
    const tiles = camera.tiles();
    this.watch(tiles);
    drawSectors(this.pen, camera, this.chart, tiles);
    for (const body of bodies) if (body !== mine) this.ships.draw(body, false, now);
    if (mine) this.ships.draw(mine, true, now);
    drawNames(this.pen, camera, this.chart, tiles);
  }

  private fitCanvas(): void {
    const { camera, canvas } = this, ratio = Math.min(devicePixelRatio, 2);
    camera.width = Math.max(canvas.clientWidth, 1);
    camera.height = Math.max(canvas.clientHeight, 1);
    const width = Math.round(camera.width * ratio), height = Math.round(camera.height * ratio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  }

  private watch(tiles: readonly Tile[]): void {
    const wanted = new Set(tiles.map((tile) => tile.sector));
    for (const [sector, stop] of this.watched) {
      if (wanted.has(sector)) continue;
      this.watched.delete(sector);
      stop();
    }
    for (const sector of wanted) if (!this.watched.has(sector)) this.watched.set(sector, this.client.watch(sector).stop);
  }
}
