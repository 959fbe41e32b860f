import { heading, translation, type Body, type Client, type Entity, type Motion } from "@orrery/client";
import { Bolt, Bounds, Gate, Health, Hero, Loot, Monster, Sphere, Wall } from "./game.js";

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** Anything but a wall. */
export interface Figure extends Point {
  /** Its id in the view, which stays as it crosses a border. */
  readonly id: Entity;
  readonly angle: number;
  readonly radius: number;
  readonly colour: string;
  /** The share of its health that is left. */
  readonly health: number;
}

export type HeroFigure = Figure & Hero;

/** All that one frame shows. */
export interface Scene {
  /** The moment that it shows, by `performance.now`. */
  readonly at: number;
  readonly walls: readonly DOMRect[];
  readonly heroes: readonly HeroFigure[];
  readonly monsters: readonly Figure[];
  readonly bolts: readonly Figure[];
  readonly loot: readonly (Figure & Loot)[];
  readonly gate: (Figure & Gate) | undefined;
  readonly mine: HeroFigure | undefined;
}

const stars = ["Vega", "Rigel", "Lyra", "Atlas", "Mira", "Nova", "Deneb", "Orion", "Spica", "Altair", "Maia", "Castor", "Electra"];
const colours = ["#ffd166", "#8cf59b", "#7fa8ff", "#c6f05a", "#ffab70", "#5ff0c4"];

function hash(text: string): number {
  let sum = 0;
  for (let i = 0; i < text.length; i++) sum = (sum * 31 + text.charCodeAt(i)) >>> 0;
  return sum;
}

/** A guest has only an id, so their name and colour come from that. */
export function nameOf(player: string): string {
  return `${stars[hash(player) % stars.length] ?? ""} ${hash(player) % 97}`;
}

export function colourOf(client: Client, player: string): string {
  return player === client.session?.player ? "#5eeaff" : (colours[hash(player) % colours.length] ?? "");
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

function figure<T>({ id, value, pose, world, entity }: Body<T>, colour: string): Figure & T {
  const { X: x, Y: y } = translation(pose);
  const { Left, Full } = world.get(entity, Health) ?? { Left: 1, Full: 1 };
  return { ...value, id, x, y, colour, angle: heading(pose), radius: world.get(entity, Sphere)?.Radius ?? 0, health: Left / Full };
}

function outline({ pose, world, entity }: Body<Wall>): DOMRect[] {
  const box = world.get(entity, Bounds)?.Box;
  const { X, Y } = translation(pose);
  return box ? [new DOMRect(X + box.Min.X, Y + box.Min.Y, box.Max.X - box.Min.X, box.Max.Y - box.Min.Y)] : [];
}

/** The player's hero and its bolts come as predicted, and all else as interpolated, whichever sectors have them. */
export function readScene(client: Client, motion: Motion): Scene {
  const at = performance.now();
  const heroes = motion.bodies(Hero, at).map((body) => figure(body, colourOf(client, body.value.Player)));
  return {
    at,
    walls: motion.bodies(Wall, at).flatMap(outline),
    heroes,
    monsters: motion.bodies(Monster, at).map((body) => figure(body, body.value.Brute ? "#c77dff" : "#ff5577")),
    bolts: motion.bodies(Bolt, at).filter(({ value }) => value.Ticks > 1).map((body) => figure(body, colourOf(client, body.value.By))),
    loot: motion.bodies(Loot, at).map((body) => figure(body, body.value.Kind === "potion" ? "#6dffa8" : "#ffb347")),
    gate: motion.bodies(Gate, at).map((body) => figure(body, body.value.Out ? "#5eeaff" : "#ff8a4c"))[0],
    mine: heroes.find(({ Player }) => Player === client.session?.player),
  };
}
