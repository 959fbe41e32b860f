import { Index, type JSX, Show } from "solid-js";
import type { Label, Value } from "./api";
import { useBrowsing } from "./browsing";
import { count } from "./format";

export function Name(props: { of: Label }) {
  return (
    <span class="label">
      <Show when={props.of.name}><bdi class="name">{props.of.name}</bdi></Show>
      <Show when={props.of.key}><bdi class="key">@{props.of.key}</bdi></Show>
      <span class="id">{props.of.id}</span>
    </span>
  );
}

export function Link(props: { to: Label }) {
  const browsing = useBrowsing();
  return <button class="link" onClick={() => browsing.reveal(props.to.id)}><Name of={props.to} /></button>;
}

const isSimple = (value: Value) => value.kind !== "struct" && value.kind !== "list" && value.kind !== "map";

/** Whether a value is small enough for one line. */
const isBrief = (value: Value) => (value.parts ?? []).length <= 4 && (value.parts ?? []).every((part) => isSimple(part) && (part.text ?? "").length <= 24);

/** Shortens a long fraction. The tooltip has all of it. */
const rounded = (text: string) => (/^-?\d+\.\d{7,}(e[-+]\d+)?$/.test(text) ? String(Number(Number(text).toPrecision(7))) : text);

/** A value on one line. */
export function Inline(props: { value: Value }): JSX.Element {
  const text = () => props.value.text ?? "";
  return (
    <Show when={!isSimple(props.value)} fallback={
      <Show when={props.value.kind !== "entity"} fallback={<Link to={{ id: text() }} />}>
        <bdi class={props.value.kind} title={text()}>{props.value.kind === "number" ? rounded(text()) : text()}</bdi>
      </Show>
    }>
      <span class={`group ${props.value.kind}`}>
        <Index each={props.value.parts}>
          {(part) => (
            <span class="part">
              <Show when={props.value.kind !== "list"}><bdi class="field">{part().name}</bdi>{" "}</Show>
              <Inline value={part()} />
            </span>
          )}
        </Index>
        <Show when={props.value.more}>{(more) => <span class="part note">{count(more())} more</span>}</Show>
      </span>
    </Show>
  );
}

/** A value with a line for each part. */
export function Block(props: { value: Value }): JSX.Element {
  return (
    <Show when={props.value.parts} fallback={<Inline value={props.value} />}>
      <dl>
        <Index each={props.value.parts}>
          {(part) => (
            <>
              <dt><bdi class="field">{part().name}</bdi></dt>
              <dd classList={{ nested: !isBrief(part()) }}>
                <Show when={isBrief(part())} fallback={<Block value={part()} />}><Inline value={part()} /></Show>
              </dd>
            </>
          )}
        </Index>
        <Show when={props.value.more}>{(more) => <dd class="nested note">{count(more())} more</dd>}</Show>
      </dl>
    </Show>
  );
}
