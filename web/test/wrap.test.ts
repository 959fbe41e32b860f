import { Motion, translation } from "@orrery/client";
import { expect, test } from "vitest";
import { Local, Name, Script, at, id, set, useFakeClock } from "./script.js";

useFakeClock();

const [old, next] = [id(1), id(2)];
const ship = (e: number, x: number) => ({ born: [e], sections: [set(e, Name, "ship"), set(e, Local, at(x))] });

/** Plays a second in steps of 5 ms, and returns how far the one ship moves at each, on a map that wraps. */
async function strides(width: number, play: (s: Script, now: number) => void): Promise<number[]> {
  const s = await Script.open();
  let now = 0, before = 0;
  const motion = new Motion(s.client, { now: () => now, delay: 150, period: { X: width, Y: 0, Z: 0 }, origin: (sector) => ({ X: sector === "b" ? 100 : 0, Y: 0, Z: 0 }) });
  for (const sector of ["a", "b"]) s.client.watch(sector);
  s.frame("a", { snapshot: true });
  s.frame("b", { ...ship(old, 0), snapshot: true });
  const steps: number[] = [];
  for (now = 5; now <= 1000; now += 5) {
    play(s, now);
    const bodies = motion.bodies(Name);
    expect(bodies).toHaveLength(1);
    for (const { pose } of bodies) {
      const { X } = translation(pose);
      steps.push(X - before - width * Math.round((X - before) / width));
      before = X;
    }
  }
  return steps.slice(50);
}

test.each([5, 25, 45])("a ship glides over the wrap into a sector that ticks %i ms later", async (phase) => {
  const steps = await strides(200, (s, now) => {
    const tick = Math.floor(now / 50);
    if (now % 50 === 0 && tick < 10) s.frame("b", { time: now * 1000, sections: [set(old, Local, at(10 * tick))] });
    if (now === 500) {
      s.frame("b", { time: now * 1000, gone: [1], moves: [{ kind: "left", entity: old, other: "a", there: 0 }] });
      s.frame("a", { time: (450 + phase) * 1000, ...ship(next, 0), moves: [{ kind: "arrived", entity: next, other: "b", there: old }] });
    }
    if (now % 50 === phase) s.frame("a", { time: now * 1000, sections: tick < 10 ? [] : [set(next, Local, at(10 * (tick - 9)))] });
  });
  // The ship gains up to a tick, which is spread over a tick or more.
  expect(Math.min(...steps)).toBeGreaterThan(0.9);
  expect(Math.max(...steps)).toBeLessThan(2);
});

test("a ship glides over the wrap of a map of one sector", async () => {
  const steps = await strides(100, (s, now) => {
    if (now % 50 === 0) s.frame("b", { time: now * 1000, sections: [set(old, Local, at((now / 5) % 100))] });
  });
  for (const step of steps) expect(step).toBeCloseTo(1);
});

test("a ship that cuts a corner unseen does not linger where it left", async () => {
  const s = await Script.open();
  let now = 0;
  const motion = new Motion(s.client, { now: () => now, delay: 100 });
  for (const sector of ["a", "b"]) s.client.watch(sector);
  s.frame("a", { ...ship(old, 0), snapshot: true });
  s.frame("b", { snapshot: true });
  s.frame("a", { gone: [1], moves: [{ kind: "left", entity: old, other: "b", there: 0 }] });
  now = 500;
  s.frame("a", { moves: [{ kind: "delivered", entity: old, other: "b", there: next }] });
  expect([599, 600].map((time) => motion.bodies(Name, time).length)).toEqual([1, 0]);
});
