import { CellSize, Cells } from "./game.js";
import type { Scene } from "./scene.js";

const tints = ["#0d1730", "#16132f", "#0a1c29", "#1b1226"];
const side = Cells * CellSize;

function drawCell(context: CanvasRenderingContext2D, left: number, top: number, colour: string, lines: string): void {
  context.fillStyle = colour;
  context.fillRect(left, top, CellSize, CellSize);
  context.fillStyle = lines;
  for (let step = 0; step < CellSize; step += 2) {
    context.fillRect(left + step, top, 0.03, CellSize);
    context.fillRect(left, top + step, CellSize, 0.03);
  }
}

/** Draws the cells, and marks their borders, which nothing else gives away. */
function drawMap(context: CanvasRenderingContext2D): void {
  for (let row = 0; row < Cells; row++) {
    for (let column = 0; column < Cells; column++) {
      drawCell(context, column * CellSize, row * CellSize, tints[(column + 2 * row + 1) % tints.length] ?? "", "#8fb0ff12");
    }
  }
  context.fillStyle = "#8fb0ff55";
  for (let border = CellSize; border < side; border += CellSize) {
    for (let dash = 0.25; dash < side; dash++) {
      context.fillRect(dash, border - 0.025, 0.5, 0.05);
      context.fillRect(border - 0.025, dash, 0.05, 0.5);
    }
  }
}

/** Draws the map or the dungeon, and the walls. */
export function drawFloor(context: CanvasRenderingContext2D, { walls, gate }: Scene): void {
  const inDungeon = gate?.Out === true;
  context.fillStyle = "#05070f";
  context.fillRect(-1000, -1000, 2000, 2000);
  if (inDungeon) drawCell(context, CellSize, CellSize, "#1f0e12", "#ff8a4c16");
  else drawMap(context);

  // Each layer is drawn for all walls before the next, so those that touch look like one.
  const [edge, top] = inDungeon ? ["#d9693c", "#451c1c"] : ["#5d7fe0", "#1c2850"];
  for (const [colour, grow, drop] of [["#060914", 0.04, 0.3], [edge, 0.05, 0], [top, 0.005, 0]] as const) {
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
