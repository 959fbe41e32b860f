import type { Client } from "@orrery/client";
import { Index, createSignal, onCleanup, type JSX } from "solid-js";
import type { SurveyAnswer as Chart } from "./game.js";
import type { FleetMap } from "./map.js";

let received = 0;

/** A WebSocket that counts the bytes that it is sent. */
export class MeteredSocket extends WebSocket {
  constructor(url: string, protocol: string) {
    super(url, protocol);
    this.addEventListener("message", ({ data }) => { if (data instanceof ArrayBuffer) received += data.byteLength; });
  }
}

/** Reads the server's metrics. Those that cannot be had are NaN. */
async function scrape(): Promise<{ players: number; ticks: number; seconds: number }> {
  const text = await fetch("metrics", { signal: AbortSignal.timeout(5000) }).then((answer) => answer.text()).catch(() => "");
  const read = (name: string) => Number(new RegExp(`^orrery_${name} (.+)$`, "m").exec(text)?.[1]);
  return { players: read("players"), ticks: read("tick_seconds_count"), seconds: read("tick_seconds_sum") };
}

function format(value: number, digits = 0, unit = ""): string {
  return Number.isFinite(value) && value >= 0 ? value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }) + unit : "–";
}

/** The title, and figures that are renewed each second. */
export function Figures(props: { client: Client; map: FleetMap; chart: Chart }): JSX.Element {
  const { client, map, chart } = props;
  let handoffs = 0;
  onCleanup(client.onHandoff(() => handoffs++));
  const count = () => ({ at: performance.now(), handoffs, received, paintings: map.paintings });
  const survey = () => {
    const mirrors = client.mirrors().filter((mirror) => mirror.status === "live");
    return { sectors: mirrors.length, ships: map.population, roundTrip: map.lag.roundTrip, entities: mirrors.reduce((sum, m) => sum + m.size, 0) };
  };
  const [page, setPage] = createSignal({ ...survey(), handoffs: NaN, bytes: NaN, paintings: NaN });
  const [server, setServer] = createSignal({ players: NaN, tick: NaN });

  let before = count(), scraped = { ticks: NaN, seconds: NaN };
  const timer = setInterval(() => {
    const now = count(), rate = (of: keyof typeof now) => (1000 * (now[of] - before[of])) / (now.at - before.at);
    setPage({ ...survey(), handoffs: rate("handoffs"), bytes: rate("received"), paintings: rate("paintings") });
    before = now;
    if (client.state.status !== "open" || document.hidden) setServer({ players: NaN, tick: NaN });
    else void scrape().then((next) => {
      setServer({ players: next.players, tick: (next.seconds - scraped.seconds) / (next.ticks - scraped.ticks) });
      scraped = next;
    });
  }, 1000);
  onCleanup(() => clearInterval(timer));

  const rows = () => [
    { id: "sectors", label: "Sectors watched", text: `${format(page().sectors)} of ${format(chart.Columns * chart.Rows)}` },
    { id: "ships", label: "Ships", text: format(page().ships) },
    { id: "entities", label: "Entities mirrored", text: format(page().entities) },
    { id: "handoffs", label: "Handoffs", text: format(page().handoffs, 0, " /s") },
    { id: "tick", label: "Sector tick", text: format(server().tick * 1000, 2, " ms") },
    { id: "bytes", label: "Received", text: format(page().bytes / 1000, 0, " kB/s") },
    { id: "round-trip", label: "Round trip", text: format(page().roundTrip, 0, " ms") },
    { id: "paintings", label: "Drawing", text: format(page().paintings, 0, " fps") },
    { id: "players", label: "Players", text: format(server().players) },
  ];
  return (
    <section class="panel figures" aria-label="Live figures">
      <h1><img src="icon.svg" alt="" />Orrery <span>fleet</span></h1>
      <p>Each sector is a world. Each ship is a tree of entities that crosses whole.</p>
      <dl>
        <Index each={rows()}>{(row) => <div><dt>{row().label}</dt><dd id={row().id}>{row().text}</dd></div>}</Index>
      </dl>
      <nav>
        <a href="inspector/" target="_blank">Inspector</a>
        <a href="metrics" target="_blank">Metrics</a>
      </nav>
    </section>
  );
}
