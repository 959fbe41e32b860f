import { heading, translation, type Affine, type Body, type Entity, type Motion } from "@orrery/client";
import { modulo, type Camera, type Point } from "./camera.js";
import { AttachedTo, Owner, Velocity, type SurveyAnswer as Chart, type Ship } from "./game.js";
import { gold, liveryAt, type Livery } from "./livery.js";

// These shapes are in a ship's own units, with the bow toward X.
const hull = new Path2D("M9.5 0 L4.5 2.3 L-2 2.7 L-5 4 L-6.6 4 L-5.8 1.6 L-6.6 1.1 L-6.6 -1.1 L-5.8 -1.6 L-6.6 -4 L-5 -4 L-2 -2.7 L4.5 -2.3 Z");
const dart = new Path2D("M9 0 L-6 4 L-4 0 L-6 -4 Z");
const turret = new Path2D("M.95 .3 A1 1 0 1 1 .95 -.3 L3.7 -.3 L3.7 .3 Z");
const stern = -6.6;

/** Ships are drawn this much larger than life. */
const magnification = 1.35;
/** Below this many pixels to a ship's unit, it is only a dart. */
const detailed = 1.1;
/** The most parts of a model that are drawn, and the size that they are fitted to. */
const maxParts = 48, modelRadius = 7;

interface Part {
  readonly parent: Entity;
  /** Relative to the ship. */
  readonly x: number;
  readonly y: number;
  readonly angle: number;
}

/** Draws ships, each as often as the wrapping map shows it. */
export class ShipPainter {
  constructor(private readonly pen: CanvasRenderingContext2D, private readonly camera: Camera, private readonly chart: Chart, private readonly motion: Motion) {}

  draw(body: Body<Ship>, mine: boolean, now: number): void {
    const { camera, chart, pen } = this;
    const { X, Y } = translation(body.pose);
    const across = chart.Columns * chart.SectorSize * camera.scale, up = chart.Rows * chart.SectorSize * camera.scale;
    const unit = Math.max(camera.scale * magnification, 0.5) * (mine ? 1.5 : 1), reach = 40 * unit;
    const at = camera.toScreen(X, Y);
    const livery = body.world.has(body.entity, Owner) ? gold : liveryAt(chart, Math.floor(X / chart.SectorSize), Math.floor(Y / chart.SectorSize));
    let parts: Map<Entity, Part> | undefined;
    for (let x = modulo(at.x + reach, across) - reach; x < camera.width + reach; x += across) {
      for (let y = modulo(at.y + reach, up) - reach; y < camera.height + reach; y += up) {
        pen.save();
        pen.translate(x, y);
        if (mine) this.mark(unit);
        pen.scale(unit, -unit);
        pen.rotate(heading(body.pose));
        if (unit < detailed) {
          pen.fillStyle = livery.bright;
          pen.fill(dart);
        } else {
          parts ??= this.partsOf(body, now);
          this.wake(body, livery);
          this.hull(livery, unit);
          if (chart.BuiltIn) this.turrets(parts);
          else this.skeleton(parts, unit);
        }
        pen.restore();
      }
    }
  }

  private partsOf({ world, sector, entity: root, pose }: Body<Ship>, now: number): Map<Entity, Part> {
    const parts = new Map<Entity, Part>(), parents = [root];
    for (const parent of parents) {
      for (const entity of world.sources(parent, AttachedTo)) {
        const own = parts.size < maxParts && this.motion.pose({ sector, entity }, now);
        if (!own) return parts;
        parts.set(entity, { parent, ...relative(own, pose), angle: heading(own) - heading(pose) });
        if (!this.chart.BuiltIn) parents.push(entity);
      }
    }
    return parts;
  }

  private wake({ world, entity }: Body<Ship>, livery: Livery): void {
    const { pen } = this, v = world.get(entity, Velocity)?.Vec3;
    const length = v ? (30 * Math.hypot(v.X, v.Y)) / this.chart.MaxSpeed : 0;
    pen.fillStyle = livery.wake;
    pen.beginPath();
    pen.moveTo(stern, 1.2);
    pen.lineTo(stern - length, 0);
    pen.lineTo(stern, -1.2);
    pen.fill();
  }

  private hull(livery: Livery, unit: number): void {
    const { pen } = this;
    pen.fillStyle = livery.hull;
    pen.strokeStyle = livery.bright;
    pen.lineWidth = 1 / unit;
    pen.fill(hull);
    pen.stroke(hull);
  }

  private turrets(parts: Map<Entity, Part>): void {
    const { pen } = this;
    pen.fillStyle = "#f2f6ff";
    for (const { x, y, angle } of parts.values()) {
      pen.save();
      pen.translate(x, y);
      pen.rotate(angle);
      pen.fill(turret);
      pen.restore();
    }
  }

  /** A model has no meshes here, so this draws its nodes and the links between them. */
  private skeleton(parts: Map<Entity, Part>, unit: number): void {
    const { pen } = this;
    const fit = modelRadius / Math.max(1e-6, ...Array.from(parts.values(), ({ x, y }) => Math.hypot(x, y)));
    pen.fillStyle = pen.strokeStyle = "#f2f6ff";
    pen.lineWidth = 1 / unit;
    pen.beginPath();
    for (const { parent, x, y } of parts.values()) {
      const from = parts.get(parent) ?? { x: 0, y: 0 };
      pen.moveTo(from.x * fit, from.y * fit);
      pen.lineTo(x * fit, y * fit);
      pen.fillRect(x * fit - 0.5, y * fit - 0.5, 1, 1);
    }
    pen.stroke();
  }

  private mark(unit: number): void {
    const { pen } = this, radius = 13 * unit + 6;
    pen.strokeStyle = gold.bright;
    pen.lineWidth = 2;
    for (let quarter = 0; quarter < 4; quarter++) {
      pen.beginPath();
      pen.arc(0, 0, radius, (quarter + 0.2) * (Math.PI / 2), (quarter + 0.8) * (Math.PI / 2));
      pen.stroke();
    }
  }
}

/** Returns where one pose lies, as seen from another that only turns about Z. */
function relative(pose: Affine, to: Affine): Point {
  const x = pose[0][3] - to[0][3], y = pose[1][3] - to[1][3];
  return { x: x * to[0][0] + y * to[1][0], y: x * to[0][1] + y * to[1][1] };
}
