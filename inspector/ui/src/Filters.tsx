import { For, Show, createEffect, createMemo, createSignal, onCleanup } from "solid-js";
import type { Problem } from "./api";
import { useBrowsing } from "./browsing";
import { queryName } from "./format";

/** The search box and the query box, with the query's fault and the names that could come next. */
export function Filters(props: { names: string[]; problem: Problem | undefined }) {
  const browsing = useBrowsing();
  const word = () => browsing.query().split(/[\s,|!()]/).at(-1) ?? "";
  const hints = createMemo(() => props.names.map(queryName).filter((name) => name.toLowerCase().includes(word().toLowerCase())).slice(0, 20));
  const complete = (name: string) => browsing.setQuery(browsing.query().slice(0, browsing.query().length - word().length) + name);

  return (
    <div class="filters">
      <Box id="search" label="Search" placeholder="name, key or id" value={browsing.search()} onChange={browsing.setSearch} />
      <Box id="query" label="Query" placeholder="Ship, !Docked, ChildOf(@flagship)" value={browsing.query()} onChange={browsing.setQuery} />
      <Show when={hints().length > 0 || !props.problem}>
        <div class="hints"><For each={hints()}>{(name) => <button onClick={() => complete(name)}>{name}</button>}</For></div>
      </Show>
      <Show when={props.problem?.status !== 0 && props.problem}>
        {(problem) => <Fault text={browsing.query()} problem={problem()} />}
      </Show>
    </div>
  );
}

/** A field that reports its text once typing has paused. */
function Box(props: { id: string; label: string; placeholder: string; value: string; onChange: (text: string) => void }) {
  const [typed, setTyped] = createSignal("");
  let timer: number | undefined;
  createEffect(() => setTyped(props.value));
  onCleanup(() => clearTimeout(timer));
  const onInput = (text: string) => {
    setTyped(text);
    clearTimeout(timer);
    timer = setTimeout(() => props.onChange(typed()), 200);
  };
  return (
    <label>
      {props.label}
      <input id={props.id} placeholder={props.placeholder} value={typed()} spellcheck={false} autocomplete="off" onInput={(e) => onInput(e.currentTarget.value)} />
    </label>
  );
}

function Fault(props: { text: string; problem: Problem }) {
  // The server counts columns in code points.
  const part = (from: number, to: number) => {
    const at = (props.problem.column ?? 1) - 1;
    return Array.from(props.text).slice(Math.max(0, at + from), at + to).join("");
  };
  return (
    <p id="fault" role="alert">
      <Show when={props.problem.column}>
        <code>{part(-24, 0)}<mark>{part(0, 1) || " "}</mark>{part(1, 16)}</code>
        Column {props.problem.column}:{" "}
      </Show>
      {props.problem.error}
    </p>
  );
}
