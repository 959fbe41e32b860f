import { defineView, useClient } from "@orrery/client/solid";
import { For, Show, createEffect, createSignal } from "solid-js";
import { diceName } from "../board/dice.js";
import { Piece, pieceTraits } from "../board/tokens.js";
import { Bestiary, Fighter, Summon } from "../game.js";
import { isGM, useHand } from "../hand.js";

// The server sends a Fighter only to its owner and the game master, so these views need no check of their own.

/** Outranks the board's plain token. */
export const fighterView = defineView({
  surface: "board.grid",
  traits: { ...pieceTraits, fighter: Fighter },
  priority: 1,
  render: (props) => (
    <Piece view={props}>
      <span class="health" style={{ "--left": Number(props.traits.fighter.Health) / Number(props.traits.fighter.MaxHealth) }} />
    </Piece>
  ),
});

export const numbersView = defineView({
  surface: "board.selection",
  traits: { fighter: Fighter },
  priority: 1,
  render: ({ traits }) => (
    <dl id="numbers">
      <div><dt>Health</dt><dd><span id="health">{String(traits.fighter.Health)}</span>/{String(traits.fighter.MaxHealth)}</dd></div>
      <div><dt>Armor</dt><dd>{String(traits.fighter.Armor)}</dd></div>
      <div><dt>Bonus</dt><dd>+{String(traits.fighter.Bonus)}</dd></div>
      <div><dt>Damage</dt><dd>{diceName(traits.fighter.Damage)}</dd></div>
    </dl>
  ),
});

export const bestiaryView = defineView({
  surface: "board.side",
  traits: {},
  priority: 2,
  render: (props) => {
    const client = useClient();
    const hand = useHand();
    const [kinds, setKinds] = createSignal<readonly string[]>([]);
    const [hidden, setHidden] = createSignal(true);
    createEffect(() => { if (isGM(props)) hand.attempt(client.request(Bestiary, {}, { sector: props.world.sector }), setKinds); });
    const hold = (Kind: string) => hand.hold({ name: Kind, place: (At) => props.send(Summon, { Kind, At, Hidden: hidden() }) });
    return (
      <Show when={isGM(props)}>
        <section id="bestiary">
          <h2>
            Summon
            <label><input type="checkbox" checked={hidden()} onChange={(event) => setHidden(event.currentTarget.checked)} /> hidden</label>
          </h2>
          <div class="row even">
            <For each={kinds()}>{(kind) => <button data-kind={kind} onClick={() => hold(kind)}>{kind}</button>}</For>
          </div>
        </section>
      </Show>
    );
  },
});
