import { Index, Show, createEffect, createSignal } from "solid-js";
import { Sector } from "./Sector";
import { count } from "./format";
import { createPoll } from "./poll";

const inAddress = () => new URLSearchParams(location.hash.slice(1)).get("sector");

export function App() {
  const sectors = createPoll("sectors", () => ({}), 1000);
  const [chosen, choose] = createSignal(inAddress());
  addEventListener("hashchange", () => choose(inAddress()));
  const status = () => sectors.value()?.find((s) => s.name === chosen());
  createEffect(() => {
    const first = sectors.value()?.[0];
    if (first && chosen() === null) choose(first.name);
  });

  return (
    <div class="app" classList={{ offline: !!sectors.problem() }}>
      <nav>
        <h1>
          <img src="icon.svg" alt="" /> Orrery <span>inspector</span>
        </h1>
        <h2>
          Sectors <small>{count(sectors.value()?.length ?? 0)}</small>
        </h2>
        <div id="sectors">
          <Index each={sectors.value()}>
            {(s) => (
              <a href={`#${new URLSearchParams({ sector: s().name }).toString()}`} aria-current={s().name === chosen()} title={s().name}>
                <i class={`dot ${s().state}`} />
                <bdi>{s().name}</bdi>
                <small>{s().state}</small>
              </a>
            )}
          </Index>
        </div>
        <footer id="connection">
          <i class={`dot ${sectors.problem() ? "stopped" : sectors.value() ? "running" : "unloaded"}`} />
          {sectors.problem() ? "Disconnected" : sectors.value() ? "Live, read-only" : "Connecting"}
        </footer>
      </nav>
      <Show when={sectors.problem()}>
        {(problem) => (
          <p id="disconnected" role="alert">
            <b>Disconnected.</b> {problem().error} What you see is old. Trying again…
          </p>
        )}
      </Show>
      <Show when={status()?.name} keyed fallback={<p class="empty">{sectors.value()?.length === 0 ? "The host has no sectors." : "Choose a sector."}</p>}>
        {(name) => <Sector name={name} status={status()} />}
      </Show>
    </div>
  );
}
