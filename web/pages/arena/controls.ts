import type { Vec3 } from "@orrery/client";
import type { Keys } from "./game.js";
import type { Point } from "./scene.js";

/** How many pixels a thumb moves for full speed. */
const stickRadius = 44;
const zero: Vec3 = { X: 0, Y: 0, Z: 0 };

/** A thumb on the screen. One that came down on the left runs, and one on the right aims and fires. */
interface Stick {
  readonly runs: boolean;
  readonly from: Point;
  to: Point;
}

function between(from: Point, to: Point, unit: number): Vec3 {
  return { X: (to.x - from.x) / unit, Y: (to.y - from.y) / unit, Z: 0 };
}

/** Turns keys, the mouse and thumbs into inputs. */
export class Controls {
  /** The codes of the keys that are down, and "Bolt" and "Beam" for the mouse's buttons. */
  private readonly held = new Set<string>();
  /** What has gone down since the last sample, so that a press shorter than a tick counts. */
  private readonly tapped = new Set<string>();
  private readonly sticks = new Map<number, Stick>();
  private mouse: Point | undefined;

  /** `onPress` is called when a key or a button goes down. */
  constructor(canvas: HTMLCanvasElement, private readonly beamSwitch: HTMLInputElement, private readonly onPress: () => void) {
    addEventListener("keydown", (event) => {
      // Space and Enter work a switch or a button only for one who has come to it with the Tab key.
      if (["Space", "Enter"].includes(event.code) && document.activeElement?.matches("input, button")) return;
      if (!event.ctrlKey && !event.metaKey) this.set(event.code, true);
    });
    addEventListener("keyup", (event) => this.set(event.code, false));
    // So one that is clicked gives the focus back.
    addEventListener("click", (event) => {
      if (event.detail > 0) setTimeout(() => document.querySelector<HTMLElement>("input:focus, button:focus")?.blur());
    });
    addEventListener("blur", () => this.held.clear());
    canvas.oncontextmenu = (event) => event.preventDefault();
    for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"] as const) {
      addEventListener(type, (event) => {
        if (event.pointerType === "mouse") this.moveMouse(event, event.target === canvas);
        else this.moveThumb(event, event.target === canvas);
      });
    }
  }

  /** Returns the input for one tick. `hero` is where the hero is on the screen. */
  sample(hero: Point): Keys {
    const down = (...codes: string[]) => codes.some((code) => this.held.has(code) || this.tapped.has(code));
    let Way = { X: +down("KeyD", "ArrowRight") - +down("KeyA", "ArrowLeft"), Y: +down("KeyS", "ArrowDown") - +down("KeyW", "ArrowUp"), Z: 0 };
    let Aim = this.mouse ? between(hero, this.mouse, stickRadius) : zero;
    let Bolt = down("Bolt", "Enter");
    let Beam = down("Beam", "Space");
    this.tapped.clear();
    for (const { runs, from, to } of this.sticks.values()) {
      const push = between(from, to, stickRadius);
      if (runs) {
        Way = push;
      } else if (Math.hypot(push.X, push.Y) > 0.25) {
        Aim = push;
        Beam = this.beamSwitch.checked;
        Bolt = !Beam;
      }
    }
    return { Way, Aim: Aim === zero ? Way : Aim, Bolt, Beam };
  }

  /** Draws the sticks, in CSS pixels. */
  draw(context: CanvasRenderingContext2D): void {
    context.fillStyle = "#ffffff22";
    for (const { from, to } of this.sticks.values()) {
      const { X, Y } = between(from, to, stickRadius);
      const reach = stickRadius / Math.max(1, Math.hypot(X, Y));
      for (const [distance, radius] of [[0, stickRadius], [reach, stickRadius / 2]] as const) {
        context.beginPath();
        context.arc(from.x + X * distance, from.y + Y * distance, radius, 0, 2 * Math.PI);
        context.fill();
      }
    }
  }

  private set(code: string, down: boolean): void {
    if (!down) {
      this.held.delete(code);
    } else if (!this.held.has(code)) {
      this.held.add(code);
      this.tapped.add(code);
      this.onPress();
    }
  }

  private moveMouse({ x, y, buttons }: PointerEvent, onCanvas: boolean): void {
    this.mouse = { x, y };
    this.set("Bolt", onCanvas && (buttons & 1) !== 0);
    this.set("Beam", onCanvas && (buttons & 2) !== 0);
  }

  private moveThumb({ type, pointerId, x, y }: PointerEvent, onCanvas: boolean): void {
    const stick = this.sticks.get(pointerId);
    this.mouse = undefined;
    if (type === "pointerdown" && onCanvas) this.sticks.set(pointerId, { runs: x < innerWidth / 2, from: { x, y }, to: { x, y } });
    else if (type === "pointermove" && stick) stick.to = { x, y };
    else this.sticks.delete(pointerId);
  }
}
