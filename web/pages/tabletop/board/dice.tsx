import { defineView } from "@orrery/client/solid";
import { createSignal } from "solid-js";
import { Roll } from "../game.js";
import { useHand } from "../hand.js";

/** Writes dice as in "2d6". */
export function diceName(dice: Roll["Dice"]): string {
  return `${String(dice.Count)}d${String(dice.Sides)}`;
}

export const diceView = defineView({
  surface: "board.side",
  traits: {},
  priority: 1,
  render: (props) => {
    const { attempt } = useHand();
    const [count, setCount] = createSignal(1n);
    const [secret, setSecret] = createSignal(false);
    const roll = (Sides: bigint) => attempt(props.send(Roll, { Dice: { Count: count(), Sides }, Secret: secret() }));
    return (
      <section id="dice">
        <h2>
          Dice
          <label title="Only the roller and the game master see it">
            <input id="secret" type="checkbox" onChange={(event) => setSecret(event.currentTarget.checked)} /> secret
          </label>
        </h2>
        <div class="choices">
          <input
            id="count" type="number" min="1" max="20" value="1" aria-label="How many dice"
            onInput={(event) => setCount(/^\d{1,3}$/.test(event.currentTarget.value) ? BigInt(event.currentTarget.value) : 0n)}
          />
          {[4n, 6n, 8n, 10n, 12n, 20n, 100n].map((sides) => <button data-sides={String(sides)} onClick={() => roll(sides)}>d{String(sides)}</button>)}
        </div>
      </section>
    );
  },
});
