import { label } from "./floor.js";
import { nameOf, type Figure, type Point, type Scene } from "./scene.js";

// Shapes face along X, and have a radius of about 1.
const ship = new Path2D("M1.35 0 L-.9 .95 L-.45 0 L-.9 -.95 Z");
const cockpit = new Path2D("M.7 0 L-.1 .3 L-.1 -.3 Z");
const shell = new Path2D("M1 .3 L.5 .8 L-.4 .85 L-1 .35 L-1 -.35 L-.4 -.85 L.5 -.8 L1 -.3 L.7 0 Z");
const eyes = new Path2D("M.6 .2 L.15 .55 L.1 .2 Z M.6 -.2 L.15 -.55 L.1 -.2 Z");
const streak = new Path2D("M.2 0 L0 .11 L-1 0 L0 -.11 Z");
const flask = new Path2D("M-.4 -1 H.4 V-.8 H.25 V-.3 L.85 .7 Q.95 1 .6 1 H-.6 Q-.95 1 -.85 .7 L-.25 -.3 V-.8 H-.4 Z");
const bomb = new Path2D("M-.8 .2 A.8 .8 0 1 0 .8 .2 A.8 .8 0 1 0 -.8 .2 M.2 -.5 L.65 -1.1 L.95 -.85 L.55 -.3 Z");

/** Draws a soft light. The colour has the form #rrggbb. */
export function glow(context: CanvasRenderingContext2D, { x, y }: Point, radius: number, colour: string): void {
  const light = context.createRadialGradient(x, y, 0, x, y, radius);
  light.addColorStop(0, `${colour}66`);
  light.addColorStop(0.4, `${colour}22`);
  light.addColorStop(1, `${colour}00`);
  context.fillStyle = light;
  context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
}

/** Lights a figure, and calls `paint` in its own space and colour. */
function drawFigure(context: CanvasRenderingContext2D, figure: Figure, size: number, paint: () => void): void {
  const { x, y, angle, radius, colour, health } = figure;
  if (health === 0) return;
  glow(context, figure, 0.8 + 2 * radius, colour);
  context.save();
  context.translate(x, y);
  context.rotate(angle);
  context.scale(size, size);
  context.fillStyle = colour;
  context.strokeStyle = colour;
  context.lineWidth = 0.07 / size;
  context.lineJoin = "round";
  paint();
  context.restore();
  if (health === 1) return;
  context.fillStyle = "#ffffff28";
  context.fillRect(x - 0.5, y + radius + 0.35, 1, 0.1);
  context.fillStyle = colour;
  context.fillRect(x - 0.5, y + radius + 0.35, health, 0.1);
}

function paintMonster(context: CanvasRenderingContext2D, gait: number): void {
  context.beginPath();
  for (const side of [-1, 1]) {
    for (const leg of [-1, 0, 1]) {
      context.moveTo(leg * 0.45, side * 0.7);
      context.lineTo(leg * 0.85 + 0.25 * side * Math.sin(gait + leg * Math.PI), side * 1.3);
    }
  }
  context.stroke();
  context.fillStyle = "#2a0f26";
  context.fill(shell);
  context.stroke(shell);
  context.fillStyle = "#ffe9a8";
  context.fill(eyes);
}

function paintGate(context: CanvasRenderingContext2D, turn: number): void {
  for (const ring of [1, 2, 3]) {
    for (const third of [0, 1, 2]) {
      const start = (third * 2 * Math.PI) / 3 + (turn * (-1) ** ring) / ring;
      context.beginPath();
      context.arc(0, 0, ring / 3, start, start + 1.5);
      context.stroke();
    }
  }
}

export function drawFigures(context: CanvasRenderingContext2D, { gate, loot, monsters, bolts, heroes, mine }: Scene, now: number): void {
  if (gate) {
    drawFigure(context, { ...gate, radius: 1.2 }, 1.3, () => paintGate(context, now / 400));
    label(context, gate.Out ? "WAY OUT" : "DUNGEON", gate.x, gate.y + 2.1, 0.42, gate.colour);
  }
  for (const item of loot) drawFigure(context, item, 0.32 + 0.03 * Math.sin(now / 200), () => context.fill(item.Kind === "potion" ? flask : bomb));
  for (const monster of monsters) drawFigure(context, monster, monster.radius, () => paintMonster(context, now / 110 / monster.radius));
  for (const bolt of bolts) drawFigure(context, bolt, 1, () => context.fill(streak));
  for (const hero of heroes) {
    drawFigure(context, hero, hero.radius, () => {
      context.fill(ship);
      context.stroke(ship);
      context.fillStyle = "#0b1020";
      context.fill(cockpit);
    });
    const name = hero === mine ? "You" : `${hero.Party === mine?.Party ? "★ " : ""}${nameOf(hero.Player)}`;
    if (hero.health > 0) label(context, name, hero.x, hero.y - 0.95, 0.42, hero.colour);
  }
}
