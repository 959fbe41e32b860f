import { Client, guestToken } from "@orrery/client";
import { ConnectionBanner, createConnectionState } from "@orrery/client/solid";
import { Show, createSignal, onCleanup, type JSX } from "solid-js";
import { render } from "solid-js/web";
import { Figures, MeteredSocket } from "./figures.js";
import { Survey, types, type SurveyAnswer as Chart } from "./game.js";
import { addGestures } from "./gestures.js";
import { Helm } from "./helm.js";
import { FleetMap } from "./map.js";
import { createPilot } from "./pilot.js";

function Bridge({ client, chart }: { client: Client; chart: Chart }): JSX.Element {
  const canvas = (<canvas role="img" aria-label="The map of the fleet" />) as HTMLCanvasElement;
  const map = new FleetMap(client, chart, canvas), pilot = createPilot(client, chart);
  onCleanup(() => map.stop());
  addGestures(canvas, map, (at) => {
    const Heading = map.headingTo(at);
    if (Heading !== undefined) pilot.steer(() => ({ Heading }));
  });
  return (
    <>
      {canvas}
      <Figures client={client} map={map} chart={chart} />
      <Helm pilot={pilot} map={map} chart={chart} />
      <div class="panel zoom">
        <button type="button" aria-label="Zoom in" onClick={() => map.camera.zoom(1.5)}>+</button>
        <button type="button" aria-label="Zoom out" onClick={() => map.camera.zoom(1 / 1.5)}>−</button>
      </div>
    </>
  );
}

function Page(): JSX.Element {
  const client = new Client({ url: "ws", token: guestToken(), types, WebSocket: MeteredSocket, timing: { maxBackoff: 2000 } });
  const connection = createConnectionState(client);
  const [chart, setChart] = createSignal<Chart | undefined>(undefined, { equals: (a, b) => JSON.stringify(a) === JSON.stringify(b) });
  const [trouble, setTrouble] = createSignal("");
  // A server that has restarted may have another grid.
  client.onSession(() => {
    setTrouble("");
    client.request(Survey, {}, { sector: "0-0" }).then(setChart, (error: unknown) => setTrouble(`The map cannot be loaded: ${String(error)}`));
  });
  return (
    <>
      <main classList={{ offline: connection().status !== "open" }}>
        <Show when={chart()} keyed fallback={<p class="trouble">{trouble()}</p>}>{(known) => <Bridge client={client} chart={known} />}</Show>
      </main>
      <ConnectionBanner client={client} />
    </>
  );
}

render(Page, document.body);
