import { isEvent, type EventType, type LogEntry } from "@orrery/client";
import { defineLogView } from "@orrery/client/solid";
import { For, Show, type JSX } from "solid-js";
import { diceName } from "./board/dice.js";
import { squareName } from "./board/grid.js";
import * as game from "./game.js";

/** Says how an event reads. */
function phrase<T>(type: EventType<T>, words: (event: T) => JSX.Element) {
  return { type, read: (entry: LogEntry) => (isEvent(entry, type) ? words(entry.payload) : undefined) };
}

/** A line, marked if not everyone has been told of it. */
function Note(props: { class?: string; secret?: boolean; children: JSX.Element }): JSX.Element {
  return <li class={props.class}>{props.children} <Show when={props.secret}><span class="tag">secret</span></Show></li>;
}

const phrases = [
  phrase(game.Joined, (e) => <Note><b>{e.Seat.Name}</b> takes a seat.</Note>),
  phrase(game.Said, (e) => <Note class="said"><b>{e.Name}</b><bdi>{e.Text}</bdi></Note>),
  phrase(game.Rolled, (e) => (
    <Note class="rolled" secret={e.Secret}>
      <b>{e.Name}</b> rolls {diceName(e.Dice)}: <Show when={e.Faces.length > 1}><span class="faces">{e.Faces.join(" + ")}</span> = </Show>
      <span class="score">{String(e.Total)}</span>
    </Note>
  )),
  phrase(game.Placed, (e) => <Note secret={e.Hidden}><b>{e.Name}</b> enters on {squareName(e.At)}.</Note>),
  phrase(game.Moved, (e) => <Note secret={e.Hidden}><b>{e.Name}</b> moves to {squareName(e.To)}.</Note>),
  phrase(game.Concealed, (e) => <Note secret><b>{e.Name}</b> slips out of sight.</Note>),
  phrase(game.Revealed, (e) => <Note><b>{e.Name}</b> is revealed!</Note>),
  phrase(game.Removed, (e) => <Note secret={e.Hidden}><b>{e.Name}</b> leaves the board.</Note>),
  phrase(game.InitiativeRolled, (e) => <Note secret={e.Hidden}><b>{e.Name}</b> has initiative {String(e.Score)}.</Note>),
  phrase(game.TurnStarted, (e) => <Note class="turn" secret={e.Hidden}>Turn of <b>{e.Name}</b></Note>),
  phrase(game.AttackDeclared, (e) => <Note><b>{e.Attacker}</b> attacks <b>{e.Target}</b> with {String(e.Attack.Roll)}.</Note>),
  phrase(game.Defended, (e) => <Note><b>{e.Name}</b> {e.Dodge ? `dodges with ${String(e.Dodge)}` : "trusts its armor"}, and is {e.Hit ? "hit" : "missed"}.</Note>),
  phrase(game.Damaged, (e) => <Note class="wound"><b>{e.Name}</b> takes {String(e.Amount)} damage.</Note>),
  phrase(game.AttackEnded, (e) => ["hit", "missed"].includes(e.Outcome) ? undefined : <Note>The attack has {e.Outcome}.</Note>),
];

export const logView = defineLogView({
  surface: "board.log",
  events: phrases.map(({ type }) => type),
  render: (props) => (
    <div id="log" role="log" tabIndex={0}>
      <ol>
        <For each={props.entries}>
          {(entry) => (entry.kind === "gap" ? <Note class="turn">Some events were missed</Note> : phrases.map(({ read }) => read(entry)))}
        </For>
      </ol>
    </div>
  ),
});
