import { Show } from "solid-js";
import { Entities } from "./Entities";
import { Entity } from "./Entity";
import { Logs } from "./Logs";
import { Systems } from "./Systems";
import type { SectorStatus } from "./api";
import { count } from "./format";
import { createPoll } from "./poll";
import { Browsing, createBrowsing } from "./browsing";

/** Everything about one sector. It is made afresh for each. */
export function Sector(props: { name: string; status: SectorStatus | undefined }) {
  const running = () => props.status?.state === "running";
  const figures = createPoll("sector", () => (running() ? { sector: props.name } : undefined), 500);
  const browsing = createBrowsing(props.name);

  return (
    <Browsing.Provider value={browsing}>
      <main>
        <header>
          <bdi class="title">{props.name}</bdi>
          <span class={`badge ${props.status?.state ?? ""}`}>{props.status?.state}</span>
          <Show when={running() && figures.value()}>
            {(f) => (
              <div id="figures">
                <span><b>{count(f().entities)}</b> {f().entities === 1 ? "entity" : "entities"}</span>
                <span><b>{count(f().systems.length)}</b> {f().systems.length === 1 ? "system" : "systems"}</span>
                <span>tick <b>{count(f().tick)}</b></span>
              </div>
            )}
          </Show>
        </header>
        <Show
          when={running()}
          fallback={
            <section id="asleep" class="empty">
              {props.status?.error ?? `This sector is ${props.status?.state ?? "gone"}, so it has no world to show. The inspector does not load it.`}
            </section>
          }
        >
          <div class="upper">
            <Entities names={figures.value()?.names ?? []} />
            <Show when={browsing.selected()} keyed fallback={<section class="empty">Choose an entity to watch its components and relations.</section>}>
              {(id) => <Entity id={id} />}
            </Show>
          </div>
        </Show>
        <div class="lower">
          <Systems figures={running() ? figures.value() : undefined} />
          <Logs />
        </div>
      </main>
    </Browsing.Provider>
  );
}
