import type { SurveyAnswer as Chart } from "./game.js";

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** A square of the endless map. The grid wraps, so many show the same sector. */
export interface Tile {
  readonly column: number;
  readonly row: number;
  readonly sector: string;
}

export const modulo = (n: number, period: number) => n - period * Math.floor(n / period);

export function sectorAt(chart: Chart, column: number, row: number): string {
  return `${modulo(column, chart.Columns)}-${modulo(row, chart.Rows)}`;
}

const maxScale = 12;
/** With the margin, a view of this many sectors each way stays within the 64 that a connection may watch. */
const maxSpan = 5;
/** How far beyond the view sectors are watched, so that ships are known before they fly in. */
const margin = 150;

/** Looks at the map, on which Y points up. Screen points are in CSS pixels. */
export class Camera {
  x: number;
  y: number;
  width = 1;
  height = 1;
  /** How many units the longer side of the screen shows. */
  private span: number;

  constructor(private readonly chart: Chart) {
    this.x = Math.floor(chart.Columns / 2) * chart.SectorSize;
    this.y = Math.floor(chart.Rows / 2) * chart.SectorSize;
    this.span = 1.25 * chart.SectorSize;
  }

  /** Pixels to a unit. */
  get scale(): number {
    return Math.max(this.width, this.height) / this.span;
  }

  toScreen(x: number, y: number): Point {
    return { x: this.width / 2 + (x - this.x) * this.scale, y: this.height / 2 - (y - this.y) * this.scale };
  }

  toMap({ x, y }: Point): Point {
    return { x: this.x + (x - this.width / 2) / this.scale, y: this.y - (y - this.height / 2) / this.scale };
  }

  /** Returns the copy of a point of the map that is nearest to another. */
  nearest({ x, y }: Point, to: Point = this): Point {
    const across = this.chart.Columns * this.chart.SectorSize, up = this.chart.Rows * this.chart.SectorSize;
    return { x: x - across * Math.round((x - to.x) / across), y: y - up * Math.round((y - to.y) / up) };
  }

  pan(dx: number, dy: number): void {
    this.x -= dx / this.scale;
    this.y += dy / this.scale;
  }

  /** Magnifies, and keeps what is under a point of the screen there. */
  zoom(factor: number, about: Point = { x: this.width / 2, y: this.height / 2 }): void {
    const before = this.toMap(about);
    const widest = Math.min(maxSpan, 2 * this.chart.Columns) * this.chart.SectorSize;
    this.span = Math.min(widest, Math.max(Math.max(this.width, this.height) / maxScale, this.span / factor));
    const after = this.toMap(about);
    this.x += before.x - after.x;
    this.y += before.y - after.y;
  }

  /** Moves a share of the way to a point. */
  approach(point: Point, share: number): void {
    const { x, y } = this.nearest(point);
    this.x += (x - this.x) * share;
    this.y += (y - this.y) * share;
  }

  /** Returns the tiles that are in view, or nearly. */
  tiles(): Tile[] {
    const low = this.toMap({ x: 0, y: this.height }), high = this.toMap({ x: this.width, y: 0 });
    const cell = (coordinate: number) => Math.floor(coordinate / this.chart.SectorSize);
    const tiles: Tile[] = [];
    for (let row = cell(low.y - margin); row <= cell(high.y + margin); row++) {
      for (let column = cell(low.x - margin); column <= cell(high.x + margin); column++) tiles.push({ column, row, sector: sectorAt(this.chart, column, row) });
    }
    return tiles;
  }
}
