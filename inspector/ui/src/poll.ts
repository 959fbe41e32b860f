import { type Accessor, batch, createEffect, createMemo, createSignal, onCleanup } from "solid-js";
import { type Answers, type Params, type Problem, ask } from "./api";

export interface Poll<T> {
  /** The last answer, which stays while there is a problem. */
  value: Accessor<T | undefined>;
  problem: Accessor<Problem | undefined>;
}

/**
 * Keeps an answer fresh, with one request at a time and none while the tab is hidden. New params
 * ask again at once, and undefined ones pause it. A slow answer lengthens the pause that follows.
 */
export function createPoll<K extends keyof Answers>(what: K, params: () => Params | undefined, pause: number): Poll<Answers[K]> {
  const [value, setValue] = createSignal<Answers[K]>();
  const [problem, setProblem] = createSignal<Problem>();
  const current = createMemo(params, undefined, { equals: (a, b) => JSON.stringify(a) === JSON.stringify(b) });

  createEffect(() => {
    const asked = current();
    if (!asked) return;
    const stop = new AbortController();
    let timer: number | undefined;
    const refresh = async (first: boolean) => {
      const start = performance.now();
      if (first || !document.hidden) {
        const outcome = await ask(what, asked, stop.signal);
        if (stop.signal.aborted) return;
        batch(() => {
          if ("value" in outcome) setValue(() => outcome.value);
          setProblem("problem" in outcome ? outcome.problem : undefined);
        });
      }
      timer = setTimeout(() => void refresh(false), Math.max(pause, Math.min(2 * (performance.now() - start), 5_000)));
    };
    void refresh(true);
    onCleanup(() => {
      stop.abort();
      clearTimeout(timer);
    });
  });
  return { value, problem };
}
