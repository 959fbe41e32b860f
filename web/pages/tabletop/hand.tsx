import type { Entity } from "@orrery/client";
import type { SurfaceContext } from "@orrery/client/solid";
import { Show, createContext, createSignal, onCleanup, useContext, type JSX } from "solid-js";
import { GM, Token, type Square } from "./game.js";

/** A token that waits for a square. `place` gives its id. */
interface Held {
  readonly name: string;
  readonly place: (at: Square) => Promise<unknown>;
}

function createHand() {
  const [selected, setSelected] = createSignal<Entity>(0);
  const [held, hold] = createSignal<Held>();
  const [refusal, setRefusal] = createSignal("");
  let timer: ReturnType<typeof setTimeout> | undefined;
  return {
    selected, held, hold, refusal,
    select: (entity: Entity) => {
      hold(undefined);
      setSelected(entity);
    },
    /** Waits for a call, and shows for a while why it was refused, if it was. */
    attempt: <T,>(call: Promise<T>, then?: (result: T) => void) => {
      setRefusal("");
      call.then(then, (error: unknown) => {
        setRefusal(error instanceof Error ? error.message : String(error));
        clearTimeout(timer);
        timer = setTimeout(() => setRefusal(""), 6000);
      });
    },
  };
}

const HandContext = createContext<ReturnType<typeof createHand>>();

/** Holds what this tab's user is doing, which the views share and the server never hears of. */
export function HandProvider(props: { children: JSX.Element }): JSX.Element {
  const hand = createHand();
  const letGo = (event: KeyboardEvent) => { if (event.key === "Escape") hand.select(0); };
  addEventListener("keydown", letGo);
  onCleanup(() => removeEventListener("keydown", letGo));
  return (
    <HandContext.Provider value={hand}>
      {props.children}
      <Show when={hand.refusal()}><p class="refusal" role="alert">{hand.refusal()}</p></Show>
    </HandContext.Provider>
  );
}

export function useHand() {
  const hand = useContext(HandContext);
  if (!hand) throw new Error("there is no <HandProvider> around this component");
  return hand;
}

export function isGM(context: Pick<SurfaceContext, "roles">): boolean {
  return context.roles.includes(GM);
}

/** Decides only which controls are offered. The server checks every command. */
export function commands(context: Omit<SurfaceContext, "send">, token: Entity): boolean {
  const owner = context.world.get(token, Token)?.Owner;
  return owner !== undefined && (owner === context.player || isGM(context));
}
