import type { Client, Controller, PredictionStatus } from "@orrery/client";
import { nameOf, type Scene } from "./scene.js";

/** Returns an element of index.html. */
export function element<T extends Element>(selector: string, type: new () => T): T {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

const status = element("#status", HTMLElement);
const notice = element("#notice", HTMLElement);
const scores = element("#scores", HTMLElement);
const health = element("#health", HTMLProgressElement);

const predictions: Record<PredictionStatus, string> = {
  none: "Not predicting",
  loading: "Loading the predictor…",
  on: "Predicting",
  off: "Waiting for the server",
  mismatched: "Reload to predict",
  failed: "The predictor has failed",
};

/** What the list of scores was last made from. */
let listed = "";
let warning = { text: "", until: 0 };

/** Shows a text for a moment. */
export function warn(text: string): void {
  warning = { text, until: performance.now() + 1500 };
}

export function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

function noticeFor({ state }: Client, me: Controller, { mine }: Scene): string {
  if (state.status === "connecting" || state.status === "reconnecting") return "Connecting…";
  if (state.status !== "open") return `Disconnected: ${state.reason}. Reload the page.`;
  if (me.status === "yielded") return "You are playing in another tab";
  if (performance.now() < warning.until) return warning.text;
  return mine?.health === 0 ? "You are down. Back in a moment…" : "";
}

/** Lists the best five of those in sight, and the player. */
function showScores({ heroes, mine }: Scene): void {
  const rows = heroes
    .map(({ Player, Kills, colour }) => ({ name: Player === mine?.Player ? "You" : nameOf(Player), colour, kills: Kills }))
    .sort((a, b) => b.kills - a.kills || a.name.localeCompare(b.name))
    .filter(({ name }, rank) => rank < 5 || name === "You");
  if (JSON.stringify(rows) === listed) return;
  listed = JSON.stringify(rows);
  scores.replaceChildren(...rows.map(({ name, colour, kills }) => {
    const row = document.createElement("li");
    row.style.color = colour;
    row.append(name, Object.assign(document.createElement("b"), { textContent: String(kills) }));
    return row;
  }));
}

export function showHud(client: Client, me: Controller, scene: Scene): void {
  setText(status, `In ${me.place?.sector.replace(/~.*/, "") ?? "no sector"}\n${predictions[me.prediction]}\nCorrections: ${me.corrections}`);
  setText(notice, noticeFor(client, me, scene));
  if (scene.mine && health.value !== scene.mine.health) health.value = scene.mine.health;
  showScores(scene);
}
