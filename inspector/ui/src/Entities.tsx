import { For, Show, createEffect, createSignal, on, onCleanup } from "solid-js";
import { Filters } from "./Filters";
import { Name } from "./Value";
import { type Row, ask } from "./api";
import { useBrowsing } from "./browsing";
import { count } from "./format";
import { createPoll } from "./poll";
import { createScroller } from "./scroller";

/** Rows are fetched from a multiple of this, with one such stretch above the view. */
const stretch = 50;
const maxIndent = 24;

/** The tree, or the flat list of what a search and a query match. The server lays out both. */
export function Entities(props: { names: string[] }) {
  const browsing = useBrowsing();
  const [total, setTotal] = createSignal(0);
  const [notice, setNotice] = createSignal("");
  const scroller = createScroller(total);
  const filtered = () => (browsing.search() + browsing.query()).trim() !== "";
  const shape = () => ({ sector: browsing.sector, search: browsing.search(), query: browsing.query(), open: browsing.open().join(" ") });
  const listing = createPoll("entities", () => ({
    ...shape(),
    offset: String(Math.max(0, Math.floor(scroller.first() / stretch) - 1) * stretch),
    limit: String(5 * stretch),
  }), 1000);
  const rowAt = (index: number) => listing.value()?.rows[index - (listing.value()?.offset ?? 0)];

  createEffect(on(listing.value, (list) => setTotal(list?.total ?? 0)));
  createEffect(on([browsing.search, browsing.query], () => {
    setNotice("");
    scroller.rewind();
  }, { defer: true }));

  createEffect(on(browsing.wanted, (wanted) => {
    if (!wanted) return;
    const stop = new AbortController();
    onCleanup(() => stop.abort());
    void ask("entities", { ...shape(), reveal: wanted.id, limit: "0" }, stop.signal).then((outcome) => {
      if (stop.signal.aborted || "problem" in outcome) return;
      const { index, path } = outcome.value;
      browsing.setWanted();
      setNotice(index < 0 ? `${wanted.id} is gone, or too deep to show.` : "");
      if (index < 0) return;
      setTotal(outcome.value.total);
      browsing.expand(path);
      scroller.centre(index);
    });
  }));

  const setOpen = (row: Row, open: boolean) => {
    if (row.children > 0 && !filtered()) (open ? browsing.expand : browsing.close)([row.id]);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const list = listing.value();
    if (!list || !event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const at = list.rows.findIndex((row) => row.id === browsing.selected());
    const row = list.rows[at];
    if (event.key === "ArrowRight" || event.key === "ArrowLeft") {
      if (row) setOpen(row, event.key === "ArrowRight");
      return;
    }
    const index = row ? list.offset + at + (event.key === "ArrowDown" ? 1 : -1) : scroller.first();
    const next = rowAt(index);
    if (next) {
      browsing.select(next.id);
      scroller.show(index);
    }
  };

  return (
    <section class="entities">
      <Filters names={props.names} problem={listing.problem()} />
      <div id="tree" role="tree" aria-label="Entities" tabindex="0" classList={{ stale: !!listing.problem() }} ref={scroller.attach} onKeyDown={onKeyDown}>
        <div class="rows" style={{ height: `${scroller.height()}px` }}>
          <For each={scroller.visible()}>
            {(index) => (
              <div class="slot" style={{ top: `${scroller.place(index)}px` }}>
                <Show when={rowAt(index)} fallback={<div class="waiting" />}>
                  {(row) => <Line row={row()} flat={filtered()} onToggle={() => setOpen(row(), !row().open)} />}
                </Show>
              </div>
            )}
          </For>
        </div>
      </div>
      <footer>
        <span id="total">
          {count(total())} {filtered() ? (total() === 1 ? "match" : "matches") : total() === 1 ? "row" : "rows"}
        </span>
        <span>{notice()}</span>
        <Show when={!filtered() && browsing.open().length > 0}>
          <button onClick={() => browsing.close(browsing.open())}>Collapse all</button>
        </Show>
      </footer>
    </section>
  );
}

function Line(props: { row: Row; flat: boolean; onToggle: () => void }) {
  const browsing = useBrowsing();
  const branch = () => props.row.children > 0 && !props.flat;
  return (
    <div
      class="row"
      role="treeitem"
      data-id={props.row.id}
      aria-level={props.row.depth + 1}
      aria-selected={props.row.id === browsing.selected()}
      aria-expanded={branch() ? props.row.open : undefined}
      style={{ "padding-left": `${6 + 16 * Math.min(props.row.depth, maxIndent)}px` }}
      onClick={() => browsing.select(props.row.id)}
    >
      <span class="twist" classList={{ branch: branch() }} onClick={() => props.onToggle()} />
      <Name of={props.row} />
      <Show when={props.row.children > 0}>
        <span class="children" title="Children">{count(props.row.children)}</span>
      </Show>
      <Show when={props.row.cycle}>
        <span class="badge stalled" title="It is its own ancestor">cycle</span>
      </Show>
      <span class="tags">{props.row.components.join("  ")}</span>
    </div>
  );
}
