import type { Entity } from "@orrery/client";
import { defineView, type SurfaceContext } from "@orrery/client/solid";
import { For, Show, createMemo } from "solid-js";
import { Active, EndTurn, Hidden, Initiative, RollInitiative, Token } from "../game.js";
import { commands, isGM, useHand } from "../hand.js";

/** Returns the token whose turn it is, or 0 if there is none in sight. */
export function activeToken({ world }: SurfaceContext): Entity {
  return world.select({ with: [Active] })[0] ?? 0;
}

export const initiativeView = defineView({
  surface: "board.side",
  traits: {},
  render: (props) => {
    const { world } = props;
    const hand = useHand();
    const score = (token: Entity) => Number(world.get(token, Initiative)?.Score);
    const order = createMemo(() => world.select({ with: [Initiative] }).sort((a, b) => score(b) - score(a) || a - b));
    return (
      <section id="initiative">
        <h2>Initiative</h2>
        <ol>
          <For each={order()} fallback={<li class="hint">Nobody has rolled.</li>}>
            {(token) => (
              <li aria-current={world.has(token, Active)}>
                <button onClick={() => hand.select(token)}>
                  <span class="score">{score(token)}</span>
                  <bdi>{world.get(token, Token)?.Name}</bdi>
                  <Show when={world.has(token, Hidden)}><span class="tag">hidden</span></Show>
                </button>
              </li>
            )}
          </For>
        </ol>
        <Show when={isGM(props)}>
          <button id="roll-initiative" onClick={() => hand.attempt(props.send(RollInitiative, {}))}>Roll initiative</button>
        </Show>
      </section>
    );
  },
});

/** The prompt while no attack outranks it. */
export const turnView = defineView({
  surface: "combat.prompt",
  traits: {},
  render: (props) => {
    const { attempt } = useHand();
    const active = createMemo(() => activeToken(props));
    const begun = () => props.world.select({ with: [Initiative] }).length > 0;
    const idle = () => isGM(props) ? (begun() ? "The active token is gone." : "Set the scene, and then roll initiative.")
      : begun() ? "Waiting for the game master." : "Place a token. The game master starts the fight.";
    return (
      <>
        <Show when={props.world.get(active(), Token)} fallback={<p class="hint">{idle()}</p>}>
          {(token) => (
            <p>
              It is the turn of <b>{token().Name}</b>.{" "}
              <Show when={commands(props, active()) && !props.world.get(active(), Active)?.Acted}>
                <span class="hint">Select a token next to it to attack.</span>
              </Show>
            </p>
          )}
        </Show>
        <Show when={commands(props, active()) || (isGM(props) && begun())}>
          <button id="end-turn" onClick={() => attempt(props.send(EndTurn, {}))}>End turn</button>
        </Show>
      </>
    );
  },
});
