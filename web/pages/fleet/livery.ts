import { modulo } from "./camera.js";
import type { SurveyAnswer as Chart } from "./game.js";

/** The colours of a sector and of the ships in it. */
export interface Livery {
  readonly ground: string;
  readonly mesh: string;
  readonly hull: string;
  readonly bright: string;
  readonly wake: string;
}

const sky: Livery = { ground: "#081426", mesh: "#10223c", hull: "#1c4a70", bright: "#6cc8ff", wake: "#6cc8ff38" };
const sectors: readonly Livery[] = [
  sky,
  { ground: "#110f28", mesh: "#1d1a40", hull: "#453a86", bright: "#b3a0ff", wake: "#b3a0ff38" },
  { ground: "#06191f", mesh: "#0d2931", hull: "#14584f", bright: "#5ee6c4", wake: "#5ee6c438" },
  { ground: "#190e21", mesh: "#2a1835", hull: "#702c58", bright: "#ff8fc0", wake: "#ff8fc038" },
];

/** Is for players' ships, wherever they are. */
export const gold: Livery = { ...sky, hull: "#9a6f14", bright: "#ffd166", wake: "#ffd16660" };

/** Gives neighbouring sectors different colours, as far as the wrap allows. */
export function liveryAt(chart: Chart, column: number, row: number): Livery {
  return sectors[(modulo(column, chart.Columns) % 2) + 2 * (modulo(row, chart.Rows) % 2)] ?? sky;
}
