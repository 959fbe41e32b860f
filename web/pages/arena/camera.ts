import type { Point } from "./scene.js";

/** How many square units a screen shows, whatever its shape. */
const area = 760;
/** About how many milliseconds the view trails the hero by. */
const trail = 120;
/** How far the hero may be from the middle before the view jumps to it. */
const leash = 8;

export class Camera {
  /** Where the hero was last drawn, in CSS pixels. */
  heroOnScreen: Point = { x: 0, y: 0 };
  private centre: Point = { x: 0, y: 0 };
  private scale = 1;
  private last = 0;

  constructor(private readonly context: CanvasRenderingContext2D) {}

  /** Moves towards the hero, and has the context draw in the arena's units. */
  follow(hero: Point | undefined, now: number): void {
    this.scale = Math.sqrt((innerWidth * innerHeight) / area);
    if (hero) {
      const { x, y } = this.centre;
      const share = Math.hypot(hero.x - x, hero.y - y) > leash ? 1 : 1 - Math.exp((this.last - now) / trail);
      this.centre = { x: x + (hero.x - x) * share, y: y + (hero.y - y) * share };
      this.heroOnScreen = this.project(hero);
    }
    this.last = now;
    this.toScreen();
    const origin = this.project({ x: 0, y: 0 });
    this.context.transform(this.scale, 0, 0, this.scale, origin.x, origin.y);
  }

  /** Returns where a point of the arena is on the screen. */
  project({ x, y }: Point): Point {
    return { x: (x - this.centre.x) * this.scale + innerWidth / 2, y: (y - this.centre.y) * this.scale + innerHeight / 2 };
  }

  /** Has the context draw in CSS pixels, on a canvas that fits the window. */
  toScreen(): void {
    const { canvas } = this.context;
    const ratio = Math.min(devicePixelRatio, 2);
    const width = Math.round(innerWidth * ratio);
    const height = Math.round(innerHeight * ratio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.context.setTransform(ratio, 0, 0, ratio, 0, 0);
  }
}
