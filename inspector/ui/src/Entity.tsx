import { Index, Show } from "solid-js";
import { Block, Inline, Link, Name } from "./Value";
import type { EdgeList } from "./api";
import { useBrowsing } from "./browsing";
import { count, queryName } from "./format";
import { createPoll } from "./poll";

/** The live components and relations of one entity. */
export function Entity(props: { id: string }) {
  const browsing = useBrowsing();
  const detail = createPoll("entity", () => ({ sector: browsing.sector, id: props.id }), 250);
  return (
    <section id="entity">
      <header>
        <Name of={detail.value() ?? { id: props.id }} />
        <button id="reveal" onClick={() => browsing.reveal(props.id)}>Show in tree</button>
      </header>
      <Show when={detail.problem()?.status !== 0 && detail.problem()}>{(problem) => <p class="gone" role="status">{problem().error}</p>}</Show>
      <div class="scroll" classList={{ stale: !!detail.problem() }}>
        <h2>Components <small>{detail.value()?.components.length}</small></h2>
        <Index each={detail.value()?.components}>
          {(component) => (
            <details class="card" open>
              <summary><bdi>{component().name}</bdi></summary>
              <Show when={component().kind !== "struct" || component().parts} fallback={<span class="note">tag</span>}>
                <Block value={component()} />
              </Show>
            </details>
          )}
        </Index>
        <h2>Relations <small>{detail.value()?.relations.length}</small></h2>
        <Index each={detail.value()?.relations}>{(list) => <Edges id={props.id} list={list()} />}</Index>
      </div>
    </section>
  );
}

function Edges(props: { id: string; list: EdgeList }) {
  const browsing = useBrowsing();
  const more = () => props.list.total - props.list.edges.length;
  return (
    <details class="card edges" open>
      <summary>
        <bdi>{props.list.name}</bdi>
        <small>{count(props.list.total)} {props.list.incoming ? "source" : "target"}{props.list.total === 1 ? "" : "s"}</small>
        <Show when={props.list.incoming}>
          <button class="sources" onClick={(event) => {
            event.preventDefault();
            browsing.list(`${queryName(props.list.name)}(#${props.id})`);
          }}>List all</button>
        </Show>
      </summary>
      <Index each={props.list.edges}>
        {(edge) => (
          <div>
            <span class="field">{props.list.incoming ? "←" : "→"} </span>
            <Link to={edge()} /> <Show when={edge().data}>{(data) => <Inline value={data()} />}</Show>
          </div>
        )}
      </Index>
      <Show when={more()}><span class="note">{count(more())} more</span></Show>
    </details>
  );
}
