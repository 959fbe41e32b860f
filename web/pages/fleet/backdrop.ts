import type { Camera, Tile } from "./camera.js";
import type { SurveyAnswer as Chart } from "./game.js";
import { liveryAt } from "./livery.js";

const meshLines = 10;

/** Returns each tile's top left corner on the screen. */
function squaresOf(camera: Camera, chart: Chart, tiles: readonly Tile[]) {
  return tiles.map(({ column, row, sector }) => ({ ...camera.toScreen(column * chart.SectorSize, (row + 1) * chart.SectorSize), sector, livery: liveryAt(chart, column, row) }));
}

/** Draws the sectors and their borders. */
export function drawSectors(pen: CanvasRenderingContext2D, camera: Camera, chart: Chart, tiles: readonly Tile[]): void {
  const side = chart.SectorSize * camera.scale, squares = squaresOf(camera, chart, tiles);
  for (const { x, y, livery } of squares) {
    pen.fillStyle = livery.ground;
    pen.fillRect(x, y, side + 1, side + 1);
    pen.fillStyle = livery.mesh;
    for (let n = 1; n < meshLines; n++) {
      pen.fillRect(x + (side * n) / meshLines, y, 1, side);
      pen.fillRect(x, y + (side * n) / meshLines, side, 1);
    }
  }
  for (const [width, colour] of [[9, "#a8c8ff14"], [1.5, "#a8c8ffa0"]] as const) {
    pen.fillStyle = colour;
    for (const { x, y } of squares) {
      pen.fillRect(x - width / 2, y, width, side);
      pen.fillRect(x, y - width / 2, side, width);
    }
  }
}

/** Draws each sector's name in one corner or, if it is large, in all four. */
export function drawNames(pen: CanvasRenderingContext2D, camera: Camera, chart: Chart, tiles: readonly Tile[]): void {
  const side = chart.SectorSize * camera.scale, inset = 8, height = 22;
  pen.font = "600 13px ui-monospace, Menlo, Consolas, monospace";
  pen.textBaseline = "middle";
  for (const { x, y, sector, livery } of squaresOf(camera, chart, tiles)) {
    const text = `SECTOR ${sector}`, width = pen.measureText(text).width + 2 * inset;
    const ends = (start: number, size: number) => (side < 600 ? [start + inset] : [start + inset, start + side - inset - size]);
    for (const left of ends(x, width)) {
      for (const top of ends(y, height)) {
        pen.fillStyle = livery.mesh;
        pen.fillRect(left, top, width, height);
        pen.fillStyle = livery.bright;
        pen.fillText(text, left + inset, top + height / 2 + 1);
      }
    }
  }
}
