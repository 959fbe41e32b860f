import { Client } from "@orrery/client";
import { ConnectionBanner, GameProvider } from "@orrery/client/solid";
import { render } from "solid-js/web";
import { diceView } from "./board/dice.js";
import { placeView, selectionView, tokenView } from "./board/tokens.js";
import { attackView, strikeView } from "./combat/attacks.js";
import { bestiaryView, fighterView, numbersView } from "./combat/fighters.js";
import { initiativeView, turnView } from "./combat/initiative.js";
import { types } from "./game.js";
import { HandProvider } from "./hand.js";
import { logView } from "./log.js";
import { Table } from "./table.js";

const views = [
  tokenView, placeView, selectionView, diceView, logView,
  fighterView, numbersView, bestiaryView, initiativeView, turnView, strikeView, attackView,
];

// Going to another player's link changes only the fragment, which loads nothing.
addEventListener("hashchange", () => location.reload());
const token = new URLSearchParams(location.hash.slice(1)).get("token");

render(() => token ? (
  <GameProvider client={new Client({ url: "ws", token, types })} views={views}>
    <ConnectionBanner messages={{ unauthorized: "This link is no longer good. Open one that the server has printed." }} />
    <HandProvider>
      <Table sector="table" />
    </HandProvider>
  </GameProvider>
) : (
  <div class="door">
    <h1>Tabletop</h1>
    <p>To take a seat, open one of the links that the server has printed.</p>
  </div>
), document.body);
