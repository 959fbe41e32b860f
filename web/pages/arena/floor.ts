import { HalfHeight, HalfWidth } from "./game.js";
import type { Scene } from "./scene.js";

const quarters = [
  { sector: "north-west", x: -HalfWidth, y: -HalfHeight, colour: "#0d1730" },
  { sector: "north-east", x: 0, y: -HalfHeight, colour: "#16132f" },
  { sector: "south-west", x: -HalfWidth, y: 0, colour: "#0a1c29" },
  { sector: "south-east", x: 0, y: 0, colour: "#1b1226" },
];

/** Draws the four sectors, with the name of the hero's lit, and the walls. */
export function drawFloor(context: CanvasRenderingContext2D, { walls }: Scene, home: string | undefined): void {
  context.fillStyle = "#05070f";
  context.fillRect(-1000, -1000, 2000, 2000);
  for (const { sector, x, y, colour } of quarters) {
    context.fillStyle = colour;
    context.fillRect(x, y, HalfWidth, HalfHeight);
    label(context, sector.toUpperCase(), x < 0 ? -4 : 4, y < 0 ? -4.6 : 4.9, 0.5, sector === home ? "#5eeaff70" : "#ffffff24");
  }

  context.fillStyle = "#8fb0ff12";
  for (let x = -HalfWidth; x < HalfWidth; x += 2) context.fillRect(x, -HalfHeight, 0.03, 2 * HalfHeight);
  for (let y = -HalfHeight; y < HalfHeight; y += 2) context.fillRect(-HalfWidth, y, 2 * HalfWidth, 0.03);
  context.fillStyle = "#8fb0ff55";
  for (let x = -HalfWidth; x < HalfWidth; x++) context.fillRect(x + 0.25, -0.025, 0.5, 0.05);
  for (let y = -HalfHeight; y < HalfHeight; y++) context.fillRect(-0.025, y + 0.25, 0.05, 0.5);

  // Each layer is drawn for all walls before the next, so those that touch look like one.
  for (const [colour, grow, drop] of [["#060914", 0.04, 0.3], ["#5d7fe0", 0.05, 0], ["#1c2850", 0.005, 0]] as const) {
    context.fillStyle = colour;
    for (const { x, y, width, height } of walls) context.fillRect(x - grow, y - grow + drop, width + 2 * grow, height + 2 * grow);
  }
}

/** Draws centred text, whose size is in the arena's units. */
export function label(context: CanvasRenderingContext2D, text: string, x: number, y: number, size: number, colour: string): void {
  context.save();
  context.translate(x, y);
  context.scale(size / 16, size / 16); // Browsers round a font of less than a pixel.
  context.font = "600 16px system-ui, sans-serif";
  context.textAlign = "center";
  context.fillStyle = colour;
  context.fillText(text, 0, 0);
  context.restore();
}
