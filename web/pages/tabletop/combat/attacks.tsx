import type { Entity } from "@orrery/client";
import { defineView } from "@orrery/client/solid";
import { Match, Show, Switch, createMemo } from "solid-js";
import { Active, Attack, Defend, RollDamage, Strike, Token } from "../game.js";
import { commands, useHand } from "../hand.js";
import { activeToken } from "./initiative.js";

export const strikeView = defineView({
  surface: "board.selection",
  traits: { token: Token },
  render: (props) => {
    const { attempt } = useHand();
    const attacker = createMemo(() => activeToken(props));
    return (
      <Show when={attacker() !== props.entity && commands(props, attacker()) && !props.world.get(attacker(), Active)?.Acted}>
        <button id="strike" class="primary" onClick={() => attempt(props.send(Strike, { Attacker: attacker(), Target: props.entity }))}>
          Attack with <bdi>{props.world.get(attacker(), Token)?.Name}</bdi>
        </button>
      </Show>
    );
  },
});

export const attackView = defineView({
  surface: "combat.prompt",
  traits: { attack: Attack },
  priority: 1,
  render: (props) => {
    const { attempt } = useHand();
    const attack = () => props.traits.attack;
    const name = (token: Entity) => <b>{props.world.get(token, Token)?.Name}</b>;
    const defend = (Dodge: boolean) => attempt(props.send(Defend, { Attack: props.entity, Dodge }));
    return (
      <>
        <p>{name(attack().Attacker)} {attack().Hit ? "hits" : "attacks"} {name(attack().Target)} with <span class="score">{String(attack().Roll)}</span></p>
        <Switch fallback={<span class="hint">Waiting for {attack().Hit ? "the damage" : "a defense"}…</span>}>
          <Match when={!attack().Hit && commands(props, attack().Target)}>
            <button id="block" class="primary" onClick={() => defend(false)}>Trust the armor</button>
            <button id="dodge" class="primary" onClick={() => defend(true)}>Dodge</button>
          </Match>
          <Match when={attack().Hit && commands(props, attack().Attacker)}>
            <button id="damage" class="primary" onClick={() => attempt(props.send(RollDamage, { Attack: props.entity }))}>Roll damage</button>
          </Match>
        </Switch>
      </>
    );
  },
});
