import { Show, type JSX } from "solid-js";
import type { Client } from "../client.js";
import type { ConnectionStatus } from "../connection.js";
import { useClient } from "./provider.js";
import { createConnectionState } from "./signals.js";

const messages: Record<ConnectionStatus, string> = {
  connecting: "Connecting…",
  open: "",
  reconnecting: "Disconnected. Trying again…",
  outdated: "The game has been updated. Reload to go on.",
  unauthorized: "The server has not accepted your sign-in.",
  removed: "You have been removed from the game.",
  protocol: "The page and the server do not understand each other.",
  closed: "Disconnected.",
};

const look: JSX.CSSProperties = {
  position: "fixed", top: "12px", left: "50%", transform: "translateX(-50%)", "z-index": 1000,
  display: "flex", gap: "12px", "align-items": "center", padding: "8px 16px", "border-radius": "8px",
  font: "14px system-ui, sans-serif", color: "#fff", "box-shadow": "0 2px 12px #0006",
};

export interface ConnectionBannerProps {
  /** The default is the GameProvider's. */
  client?: Client;
  /** Replaces the built-in look. */
  class?: string;
  /** Replaces some of the English texts. */
  messages?: Partial<Record<ConnectionStatus | "reload", string>>;
}

/** Says, at the top of the page, whenever the connection is not open. Its `data-connection` attribute has the status. */
export function ConnectionBanner(props: ConnectionBannerProps): JSX.Element {
  const state = createConnectionState(props.client ?? useClient());
  const status = () => state().status;
  const waiting = () => status() === "connecting" || status() === "reconnecting";
  const style = () => (props.class === undefined ? { ...look, background: status() === "connecting" ? "#334155" : waiting() ? "#92400e" : "#991b1b" } : {});
  return (
    <Show when={status() !== "open"}>
      <div role={waiting() ? "status" : "alert"} data-connection={status()} class={props.class} style={style()}>
        <span>{props.messages?.[status()] ?? messages[status()]}</span>
        <Show when={!waiting() && state().reason}>{(reason) => <small>{reason()}</small>}</Show>
        <Show when={status() === "outdated" || status() === "protocol"}>
          <button type="button" onClick={() => { location.reload(); }}>{props.messages?.reload ?? "Reload"}</button>
        </Show>
      </div>
    </Show>
  );
}
