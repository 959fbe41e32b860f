import type { Client, Controller, PredictionStatus } from "@orrery/client";
import { Lobby, Score } from "./game.js";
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

function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

function noticeFor({ state }: Client, me: Controller, { mine }: Scene): string {
  if (state.status === "connecting" || state.status === "reconnecting") return "Connecting…";
  if (state.status !== "open") return `Disconnected: ${state.reason}. Reload the page.`;
  if (me.status === "yielded") return "You are playing in another tab";
  return mine?.health === 0 ? "You are down. Back in a moment…" : "";
}

/** Lists the best five of those who are playing, and the player. */
function showScores(client: Client, { heroes, mine }: Scene): void {
  const kills = new Map(client.mirror(Lobby).query([Score]).map(([, score]) => [score.Player, score.Kills]));
  const rows = heroes
    .map(({ player, colour }) => ({ name: player === mine?.player ? "You" : nameOf(player), colour, kills: kills.get(player) ?? 0 }))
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
  setText(status, `${predictions[me.prediction]}\nCorrections: ${me.corrections}`);
  setText(notice, noticeFor(client, me, scene));
  if (scene.mine && health.value !== scene.mine.health) health.value = scene.mine.health;
  showScores(client, scene);
}
