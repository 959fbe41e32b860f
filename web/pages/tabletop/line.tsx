import { createSignal, type JSX } from "solid-js";
import { useHand } from "./hand.js";

interface LineProps {
  id: string;
  label: string;
  action: string;
  limit: number;
  autofocus?: boolean;
  send: (text: string) => Promise<unknown> | undefined;
}

/** A form for one line of text. It is emptied when it is sent, and gets the text back if that is refused. */
export function Line(props: LineProps): JSX.Element {
  const hand = useHand();
  const [text, setText] = createSignal("");
  const submit = (event: Event) => {
    event.preventDefault();
    const line = text().trim();
    setText("");
    const call = props.send(line);
    if (!call) return;
    call.catch(() => setText((typed) => typed || line));
    hand.attempt(call);
  };
  return (
    <form id={props.id} class="row" onSubmit={submit}>
      <input
        aria-label={props.label} placeholder={props.label} maxLength={props.limit} autofocus={props.autofocus} autocomplete="off"
        value={text()} onInput={(event) => setText(event.currentTarget.value)}
      />
      <button disabled={text().trim() === ""}>{props.action}</button>
    </form>
  );
}
