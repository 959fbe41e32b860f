import type { Client } from "@orrery/client";
import { ConnectionBanner, GameProvider, Surface, defineLogView, defineView } from "@orrery/client/solid";
import { For } from "solid-js";
import { render } from "solid-js/web";
import { Fighter, Hide, Rolled, Token } from "../../pages/tabletop/game.js";

declare const client: Client;

const card = defineView({
  surface: "board.grid",
  traits: { token: Token, fighter: Fighter },
  priority: 1,
  render: (props) => (
    <button onClick={() => void props.send(Hide, { Token: props.entity })}>
      {props.traits.token.Name}: {String(props.traits.fighter.Health)}
    </button>
  ),
});

const rolls = defineLogView({
  surface: "board.log",
  events: [Rolled],
  render: (props) => <For each={props.entries}>{(e) => <p>{e.kind === "gap" ? "…" : String(e.payload.Total)}</p>}</For>,
});

render(() => (
  <GameProvider client={client} views={[card, rolls]}>
    <ConnectionBanner />
    <Surface name="board.grid" sector="table" />
    <Surface name="board.log" sector="table" />
  </GameProvider>
), document.body);
