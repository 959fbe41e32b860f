import { Index, Show, createEffect, createMemo, createSignal, on } from "solid-js";
import type { Figures } from "./api";
import { duration } from "./format";

const maxSamples = 120;
const colours = ["#7fb4f0", "#74cfb0", "#e6b877", "#c3a0ee", "#ee9a9a", "#6fcbdc", "#b9cf7c", "#e79fc9"];
const colour = (i: number) => colours[i % colours.length];

/** Each system's mean milliseconds a tick, between two readings. */
type Sample = ReadonlyMap<string, number>;

function between(before: Figures, after: Figures): Sample {
  const totals = new Map(before.systems.map((s) => [s.name, s.total]));
  return new Map(after.systems.map((s) => [s.name, Math.max(0, s.total - (totals.get(s.name) ?? 0)) / (after.tick - before.tick)]));
}

/** The next of 1, 2, 5, 10 and so on. */
function ceiling(n: number): number {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * ([1, 2, 5].find((step) => step * power >= n) ?? 10);
}

/** A stacked chart of where a tick's time goes, with a table as its legend. */
export function Systems(props: { figures: Figures | undefined }) {
  const [samples, setSamples] = createSignal<Sample[]>([]);
  createEffect(on(() => props.figures, (after, before) => {
    if (!after || !before || after.tick < before.tick) setSamples([]);
    else if (after.tick > before.tick) setSamples([...samples(), between(before, after)].slice(-maxSamples));
  }));

  const systems = () => props.figures?.systems ?? [];
  const chart = createMemo(() => {
    let floor = samples().map(() => 0);
    const bands = systems().map((system) => {
      const low = floor;
      floor = samples().map((sample, i) => (low[i] ?? 0) + (sample.get(system.name) ?? 0));
      return { low, high: floor };
    });
    return { bands, top: ceiling(Math.max(0.001, ...floor)), latest: floor.at(-1) };
  });
  const points = (levels: number[]) =>
    levels.map((ms, i) => `${(100 * i) / (levels.length - 1)},${100 - (100 * ms) / chart().top}`);

  return (
    <section id="systems">
      <h2>
        System times <Show when={chart().latest}>{(ms) => <small>{duration(ms())} a tick</small>}</Show>
      </h2>
      <div class="chart">
        <Show when={samples().length > 1} fallback={<p class="empty">Waiting for ticks.</p>}>
          <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="The time of each system in a tick, stacked">
            <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
            <Index each={chart().bands}>
              {(band, i) => (
                <g>
                  <polygon fill={colour(i)} points={[...points(band().high), ...points(band().low).reverse()].join(" ")} />
                  <polyline stroke={colour(i)} points={points(band().high).join(" ")} />
                </g>
              )}
            </Index>
          </svg>
          <span class="axis">{duration(chart().top)}</span>
        </Show>
      </div>
      <div class="scroll">
        <table>
          <thead>
            <tr><th>System</th><th class="figure">Last</th><th class="figure">Mean</th><th class="figure">Max</th></tr>
          </thead>
          <tbody>
            <Index each={systems()}>
              {(system, i) => (
                <tr classList={{ stale: !system().enabled }} title={`${system().phase}: ${system().runs} runs${system().enabled ? "" : ", disabled"}`}>
                  <td><i class="dot" style={{ background: colour(i) }} /> <bdi>{system().name}</bdi></td>
                  <td class="figure">{duration(system().last)}</td>
                  <td class="figure">{duration(system().total / Math.max(1, system().runs))}</td>
                  <td class="figure">{duration(system().max)}</td>
                </tr>
              )}
            </Index>
          </tbody>
        </table>
      </div>
    </section>
  );
}
