import { modulo, type Camera, type Tile } from "./camera.js";
import type { SurveyAnswer as Chart } from "./game.js";

const hues = [196, 268, 158, 338];

/** Gives neighbouring sectors different hues, as far as the wrap allows. */
export function hueAt(chart: Chart, column: number, row: number): number {
  return hues[(modulo(column, chart.Columns) % 2) + 2 * (modulo(row, chart.Rows) % 2)] ?? 0;
}

const meshLines = 10;

/** Draws the sectors with their borders and names. */
export function drawSectors(pen: CanvasRenderingContext2D, camera: Camera, chart: Chart, tiles: readonly Tile[]): void {
  const side = chart.SectorSize * camera.scale;
  const squares = tiles.map((tile) => {
    const { x, y } = camera.toScreen(tile.column * chart.SectorSize, (tile.row + 1) * chart.SectorSize);
    return { x, y, name: tile.sector, hue: hueAt(chart, tile.column, tile.row) };
  });
  for (const { x, y, hue } of squares) {
    pen.fillStyle = `hsl(${hue} 42% 7.5%)`;
    pen.fillRect(x, y, side + 1, side + 1);
    pen.fillStyle = `hsl(${hue} 38% 11.5%)`;
    for (let n = 1; n < meshLines; n++) {
      pen.fillRect(x + (side * n) / meshLines, y, 1, side);
      pen.fillRect(x, y + (side * n) / meshLines, side, 1);
    }
  }
  pen.font = "600 13px ui-monospace, Menlo, Consolas, monospace";
  pen.textBaseline = "middle";
  for (const { x, y, hue, name } of squares) {
    for (const [width, colour] of [[9, "#a8c8ff10"], [1.5, "#a8c8ff90"]] as const) {
      pen.fillStyle = colour;
      pen.fillRect(x - width / 2, y, width, side);
      pen.fillRect(x, y - width / 2, side, width);
    }
    pen.fillStyle = `hsl(${hue} 70% 70%)`;
    for (const [align, left] of side < 500 ? [["left", x + 14]] as const : [["left", x + 14], ["right", x + side - 14]] as const) {
      pen.textAlign = align;
      for (const top of side < 500 ? [y + 20] : [y + 20, y + side - 20]) pen.fillText(`SECTOR ${name}`, left, top);
    }
  }
}
