import { Surface, createConnectionState, createSession, createWatch, useClient } from "@orrery/client/solid";
import { For, Show, createMemo, type JSX } from "solid-js";
import { Grid } from "./board/grid.js";
import { Line } from "./line.js";
import { Join, Move, Say, Seat, type Square } from "./game.js";
import { commands, isGM, useHand } from "./hand.js";

/** Lays out the plugins' surfaces, once the player has a seat. */
export function Table({ sector }: { sector: string }): JSX.Element {
  const client = useClient();
  const hand = useHand();
  const world = createWatch(client, () => sector)();
  const session = createSession(client);
  const connection = createConnectionState(client);
  const me = () => ({ world, player: session()?.player ?? "", roles: session()?.roles ?? [] });
  const seats = createMemo(() => [...world.query([Seat])].map(([, seat]) => seat));
  const offline = () => connection().status !== "open";

  const pick = (square: Square) => {
    const held = hand.held();
    if (held) {
      hand.hold(undefined);
      hand.attempt(held.place(square), (id) => { if (typeof id === "number") hand.select(id); });
    } else if (commands(me(), hand.selected())) {
      hand.attempt(client.command(Move, { Token: hand.selected(), To: square }, { sector }));
    } else {
      hand.select(0);
    }
  };

  const door = () => (
    <Show when={world.status() === "live"}>
      <div class="door">
        <h1>Tabletop</h1>
        <p>{isGM(me()) ? "You are the game master." : "You are a player."} What shall the table call you?</p>
        <Line id="join" label="Your name" action="Take a seat" limit={32} autofocus send={(Name) => client.command(Join, { Name }, { sector })} />
      </div>
    </Show>
  );

  return (
    <Show when={seats().some((seat) => seat.Player === me().player)} fallback={door()}>
      <div class="table" classList={{ offline: offline() }} inert={offline()}>
        <header>
          <h1>Tabletop</h1>
          <ul id="seats" aria-label="Seats">
            <For each={seats()}>
              {(seat) => (
                <li classList={{ master: seat.GM, me: seat.Player === me().player }}>
                  <bdi>{seat.Name}</bdi>
                  <small>{seat.GM ? "game master" : "player"}{seat.Player === me().player && ", you"}</small>
                </li>
              )}
            </For>
          </ul>
        </header>
        <aside class="side"><Surface name="board.side" sector={sector} /></aside>
        <main>
          <div id="prompt" class="bar" role="status">
            <Show when={hand.held()} fallback={<Surface name="combat.prompt" sector={sector} />}>
              {(held) => (
                <>
                  <p>Pick a square for <b>{held().name}</b>.</p>
                  <button onClick={() => hand.hold(undefined)}>Cancel</button>
                </>
              )}
            </Show>
          </div>
          <Grid armed={hand.held() !== undefined || commands(me(), hand.selected())} onPick={pick}>
            <Surface name="board.grid" sector={sector} />
          </Grid>
          <div id="selection" class="bar">
            <Surface name="board.selection" sector={sector} entity={hand.selected()} fallback={<p class="hint">Select a token, and then a square to move it to.</p>} />
          </div>
        </main>
        <aside class="talk">
          <h2>Log</h2>
          <Surface name="board.log" sector={sector} />
          <Line id="chat" label="Say something" action="Say" limit={500} send={(Text) => client.command(Say, { Text }, { sector })} />
        </aside>
      </div>
    </Show>
  );
}
