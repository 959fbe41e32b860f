import { heading, translation, type Body, type Client, type Motion } from "@orrery/client";
import { Bolt, Bounds, Health, Hero, Lobby, Monster, Sphere, Wall } from "./game.js";

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** A hero, a monster or a bolt. */
export interface Figure extends Point {
  readonly angle: number;
  readonly radius: number;
  readonly colour: string;
  /** The share of its health that is left. */
  readonly health: number;
}

export interface HeroFigure extends Figure {
  readonly player: string;
}

/** All that one frame shows. */
export interface Scene {
  readonly walls: readonly DOMRect[];
  readonly heroes: readonly HeroFigure[];
  readonly monsters: readonly Figure[];
  readonly bolts: readonly Figure[];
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

function figure({ pose, world, entity }: Body<unknown>, colour: string): Figure {
  const { X: x, Y: y } = translation(pose);
  const { Left, Full } = world.get(entity, Health) ?? { Left: 1, Full: 1 };
  return { x, y, colour, angle: heading(pose), radius: world.get(entity, Sphere)?.Radius ?? 0, health: Left / Full };
}

/** Every sector has a copy of every wall, so one sector's will do. */
function readWalls(client: Client): DOMRect[] {
  const lobby = client.mirror(Lobby);
  return lobby.query([Bounds, Wall]).flatMap(([entity, { Box: { Min, Max } }]) => {
    const pose = lobby.pose(entity);
    return pose ? new DOMRect(translation(pose).X + Min.X, translation(pose).Y + Min.Y, Max.X - Min.X, Max.Y - Min.Y) : [];
  });
}

/** The player's hero and its bolts come as predicted, and all else as interpolated. */
export function readScene(client: Client, motion: Motion): Scene {
  const heroes = motion.bodies(Hero).map((body) => ({ ...figure(body, colourOf(client, body.value.Player)), player: body.value.Player }));
  return {
    walls: readWalls(client),
    heroes,
    monsters: motion.bodies(Monster).map((body) => figure(body, body.value.Brute ? "#c77dff" : "#ff5577")),
    bolts: motion.bodies(Bolt).filter(({ value }) => value.Ticks > 1).map((body) => figure(body, colourOf(client, body.value.By))),
    mine: heroes.find(({ player }) => player === client.session?.player),
  };
}
