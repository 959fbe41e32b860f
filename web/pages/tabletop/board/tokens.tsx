import { defineView, type ViewProps } from "@orrery/client/solid";
import { Show, createMemo, createSignal, type JSX } from "solid-js";
import { Hidden, Hide, Place, Remove, Reveal, Seat, Square, Token } from "../game.js";
import { commands, isGM, useHand } from "../hand.js";
import { Line } from "../line.js";
import { squareName } from "./grid.js";

export const pieceTraits = { token: Token, at: Square };

/** A token on the grid. Its children are drawn on it. */
export function Piece(props: { view: ViewProps<typeof pieceTraits>; children?: JSX.Element }): JSX.Element {
  const { entity, traits, world } = props.view;
  const hand = useHand();
  const hidden = () => world.has(entity, Hidden);
  const owner = () => [...world.query([Seat])].find(([, seat]) => seat.Player === traits.token.Owner)?.[1];
  // Tokens that share a square fan out, so that each can be picked.
  const fan = createMemo(() => {
    const here = [...world.query([Square])].filter(([, at]) => at.X === traits.at.X && at.Y === traits.at.Y).map(([e]) => e).sort((a, b) => a - b);
    return here.length > 1 ? 0.4 * (here.indexOf(entity) / (here.length - 1) - 0.5) : 0;
  });
  return (
    <button
      class="token" classList={{ hidden: hidden(), monster: owner()?.GM }} aria-pressed={hand.selected() === entity}
      aria-label={`${traits.token.Name} on ${squareName(traits.at)}${hidden() ? ", hidden" : ""}`} data-at={squareName(traits.at)}
      style={{ "--x": Number(traits.at.X) + fan(), "--y": Number(traits.at.Y) + fan() }}
      onClick={() => hand.select(hand.selected() === entity ? 0 : entity)}
    >
      <span class="face">{/[\p{L}\p{N}\p{Extended_Pictographic}]/u.exec(traits.token.Name)?.[0] ?? "?"}</span>
      {props.children}
      <Show when={hidden()}><span class="tag">hidden</span></Show>
      <bdi class="name">{traits.token.Name}</bdi>
    </button>
  );
}

export const tokenView = defineView({ surface: "board.grid", traits: pieceTraits, render: (props) => <Piece view={props} /> });

export const placeView = defineView({
  surface: "board.side",
  traits: {},
  priority: 3,
  render: (props) => {
    const hand = useHand();
    const [hidden, setHidden] = createSignal(false);
    const hold = (Name: string) => void hand.hold({ name: Name, place: (At) => props.send(Place, { Name, At, Hidden: hidden() }) });
    return (
      <section>
        <h2>
          New token
          <Show when={isGM(props)}>
            <label><input id="place-hidden" type="checkbox" onChange={(event) => setHidden(event.currentTarget.checked)} /> hidden</label>
          </Show>
        </h2>
        <Line id="place" label="Its name" action="Place" limit={32} send={hold} />
      </section>
    );
  },
});

export const selectionView = defineView({
  surface: "board.selection",
  traits: pieceTraits,
  priority: 2,
  render: (props) => {
    const { attempt } = useHand();
    const hidden = () => props.world.has(props.entity, Hidden);
    const subject = { Token: props.entity };
    return (
      <>
        <p><b>{props.traits.token.Name}</b> on {squareName(props.traits.at)}</p>
        <div class="row last">
          <Show when={isGM(props) && props.traits.token.Owner === props.player}>
            <button id="veil" onClick={() => attempt(props.send(hidden() ? Reveal : Hide, subject))}>{hidden() ? "Reveal" : "Hide"}</button>
          </Show>
          <Show when={commands(props, props.entity)}>
            <button id="remove" onClick={() => attempt(props.send(Remove, subject))}>Remove</button>
          </Show>
        </div>
      </>
    );
  },
});
