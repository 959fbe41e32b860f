import type { JSX } from "solid-js";
import { Height, Width, type Square } from "../game.js";

const squares: readonly Square[] = Array.from({ length: Width * Height }, (_, n) => ({ X: BigInt(n % Width), Y: BigInt(Math.floor(n / Width)) }));

/** Names a square as on a chess board: 0,0 is A1. */
export function squareName(square: Square): string {
  return `${String.fromCharCode(65 + Number(square.X))}${Number(square.Y) + 1}`;
}

/** The squares, with the children over them. `armed` says that picking one will put a token there. */
export function Grid(props: { armed: boolean; onPick: (square: Square) => void; children: JSX.Element }): JSX.Element {
  const size = () => ({ "--columns": Width, "--rows": Height });
  return (
    <div class="stage">
      <div id="grid" classList={{ armed: props.armed }} style={size()}>
        {squares.map((square) => (
          <button
            class="square" classList={{ dark: (square.X + square.Y) % 2n === 1n }} tabIndex={props.armed ? 0 : -1}
            data-square={squareName(square)} aria-label={squareName(square)} onClick={() => props.onPick(square)}
          />
        ))}
        {props.children}
      </div>
    </div>
  );
}
