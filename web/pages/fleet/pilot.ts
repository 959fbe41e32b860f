import { heading, type Client } from "@orrery/client";
import { createFollower } from "@orrery/client/solid";
import { createEffect, createSignal, onCleanup } from "solid-js";
import { modulo } from "./camera.js";
import { Launch, Ship, Steer, Velocity, type SurveyAnswer as Chart } from "./game.js";

/** The player's ship, as the server last showed it. */
export interface Log extends Steer {
  readonly sector: string;
  readonly crossings: number;
}

export interface Pilot {
  /** Is undefined while the player has no ship. */
  readonly log: () => Log | undefined;
  readonly launching: () => boolean;
  /** Why the last command failed, or "". */
  readonly trouble: () => string;
  readonly launch: () => void;
  /** Changes the course that was last asked for. While one order is under way, only the latest other one waits. */
  readonly steer: (change: (course: Steer) => Partial<Steer>) => void;
}

/** Launches, follows and steers the player's ship, for as long as the calling component lasts. */
export function createPilot(client: Client, chart: Chart): Pilot {
  const [log, setLog] = createSignal<Log>();
  const [launching, setLaunching] = createSignal(false);
  const [trouble, setTrouble] = createSignal("");
  const report = (error: unknown) => setTrouble(error instanceof Error ? error.message : String(error));

  const followed = createFollower(client, () => chart.ShipKey);
  createEffect(() => {
    const { status, place } = followed();
    if (status === "missing") setLog(undefined);
    if (status !== "present" || !place) return;
    const { sector, entity } = place, mirror = client.mirror(sector);
    const read = () => {
      const ship = mirror.get(entity, Ship), v = mirror.get(entity, Velocity)?.Vec3, pose = mirror.pose(entity);
      if (ship && v && pose) setLog({ sector, crossings: Number(ship.Crossings), Heading: heading(pose), Speed: Math.hypot(v.X, v.Y) });
    };
    read();
    onCleanup(mirror.subscribe(read));
  });

  async function launch(): Promise<void> {
    const home = client.watch(chart.Home); // so that the ship shows as soon as it exists
    setLaunching(true);
    setTrouble("");
    await client.command(Launch, {}, { sector: chart.Home }).catch(report);
    setLaunching(false);
    home.stop();
  }

  let wanted: Steer | undefined;
  async function send(): Promise<void> {
    for (let sent; wanted && sent !== wanted; ) {
      sent = wanted;
      await client.command(Steer, sent, { key: chart.ShipKey, sector: log()?.sector }).then(() => setTrouble(""), report);
    }
    wanted = undefined;
  }

  function steer(change: (course: Steer) => Partial<Steer>): void {
    const idle = !wanted, course = wanted ?? log();
    if (!course) return;
    const { Heading, Speed } = { ...course, ...change(course) };
    wanted = { Heading: modulo(Heading, 2 * Math.PI), Speed: Math.min(Math.max(Speed, 0), chart.MaxSpeed) };
    if (idle) void send();
  }

  return { log, launching, trouble, steer, launch: () => void launch() };
}
