import { Motion, heading, translation, type Handoff } from "@orrery/client";
import type { Frame } from "./wire.js";
import { expect, test, vi } from "vitest";
import { AttachedTo, ChildOf, Key, Local, Name, Script, at, id, link, set, useFakeClock } from "./script.js";

useFakeClock();

const [old, next] = [id(1), id(5, 2)];
const ship = (e: number, x: number, angle = 0) => ({
  born: [e, e + id(1)],
  sections: [set(e, Name, "ship"), set(e, Local, at(x)), set(e + id(1), Local, at(1, angle)), link(e + id(1), ChildOf, e), link(e + id(1), AttachedTo, e)],
});
const steps = {
  left: ["a", { gone: [1, 2], moves: [{ kind: "left", entity: old, other: "b", there: 0 }] }],
  arrived: ["b", { ...ship(next, 0), moves: [{ kind: "arrived", entity: next, other: "a", there: old }] }],
  delivered: ["a", { moves: [{ kind: "delivered", entity: old, other: "b", there: next }] }],
  snapshot: ["b", { ...ship(next, 0), snapshot: true }],
  returned: ["a", { ...ship(old, 0), moves: [{ kind: "returned", entity: old, other: "b", there: 0 }] }],
} satisfies Record<string, [string, Partial<Frame>]>;

test.each([
  ["left", "arrived", "delivered"],
  ["left", "delivered", "arrived"],
  ["arrived", "left", "delivered"],
  ["left", "snapshot", "delivered"],
  ["left", "delivered", "snapshot"],
] as const)("a tree with no key is followed through %s, %s, %s", async (...order) => {
  const s = await Script.open();
  const follower = s.client.follow({ sector: "a", entity: old });
  const destination = order.some((step) => step === "snapshot") ? undefined : s.client.watch("b");
  s.frame("a", { ...ship(old, 0), snapshot: true });
  s.frame("b", { snapshot: true });
  const handoffs: Handoff[] = [];
  const statuses: string[] = [];
  s.client.onHandoff((handoff) => handoffs.push(handoff));
  follower.subscribe(({ status }) => statuses.push(status));
  for (const step of order) s.frame(steps[step][0], steps[step][1]);
  destination?.stop();
  expect(follower.state).toEqual({ status: "present", place: { sector: "b", entity: next } });
  expect(statuses).not.toContain("missing");
  expect(handoffs).toEqual([{ from: { sector: "a", entity: old }, to: { sector: "b", entity: next } }]);
  expect(s.client.mirrors().map((m) => m.sector)).toEqual(["b"]);
  follower.stop();
  expect(s.client.mirrors()).toEqual([]);
});

test("a tree that its destination hides is missing, and no handoff is reported", async () => {
  const s = await Script.open();
  const follower = s.client.follow({ sector: "a", entity: old });
  const handoffs: Handoff[] = [];
  s.client.onHandoff((handoff) => handoffs.push(handoff));
  s.frame("a", { ...ship(old, 0), snapshot: true });
  s.frame(...steps.left);
  s.frame("b", { snapshot: true });
  s.frame("a", { moves: [{ kind: "delivered", entity: old, other: "b", there: 0 }] });
  expect(follower.state).toEqual({ status: "missing", place: { sector: "a", entity: old } });
  expect([handoffs, s.client.mirrors().map((m) => m.sector)]).toEqual([[], ["a"]]);
});

test("a sector that has refused a watch is asked again once a tree has arrived there", async () => {
  const s = await Script.open();
  s.client.watch("a");
  s.frame("a", { ...ship(old, 0), snapshot: true });
  s.frame(...steps.left);
  s.client.watch("b");
  s.send({ kind: "unwatched", sector: "b", again: false, reason: "the player has no tree in this sector" });
  s.take();
  s.frame(...steps.delivered);
  expect(s.take()).toEqual([{ kind: "watch", sector: "b", resume: 0, edits: true }]);
});

test("a follower stays with a tree that comes back, and finds by key one that left unseen", async () => {
  const s = await Script.open();
  const follower = s.client.follow({ sector: "a", entity: old });
  s.frame("a", { ...ship(old, 0), snapshot: true });
  s.frame(...steps.left);
  expect(follower.state.status).toBe("moving");
  s.frame(...steps.returned);
  s.frame("a", { sections: [set(old, Key, "ship")] });
  expect([follower.state.status, s.client.mirrors().length]).toEqual(["present", 1]);

  await s.reconnect();
  s.frame("a", { snapshot: true });
  expect(follower.state.status).toBe("missing");
  s.answer(s.take()[0], "rejected");
  await vi.advanceTimersByTimeAsync(100);
  s.answer(s.take()[0], "applied", { reason: "b" });
  await vi.advanceTimersByTimeAsync(0);
  s.frame("b", { snapshot: true, born: [next], sections: [set(next, Key, "ship")] });
  expect(follower.state).toEqual({ status: "present", place: { sector: "b", entity: next } });
});

test.each([["in order", 11, 13], ["with the arrival first", 13, 12]])("a ship is drawn once, and never jumps, over a border %s", async (_, leaves, arrives) => {
  const s = await Script.open();
  let now = 0;
  const motion = new Motion(s.client, { now: () => now, delay: 150, origin: (sector) => ({ X: sector === "b" ? 100 : 0, Y: 0, Z: 0 }) });
  for (const sector of ["a", "b"]) s.client.watch(sector);
  s.frame("a", { ...ship(old, 0), snapshot: true });
  s.frame("b", { snapshot: true, time: 9e6 });
  const sail = (e: number, x: number, angle: number) => [set(e, Local, at(x)), set(e + id(1), Local, at(1, angle))];
  const drawn = [{ x: 0, angle: 0 }];
  for (now = 10; now <= 1500; now += 10) {
    // Every other frame is 20 ms late.
    const tick = Math.floor(now / 50);
    if (now % 50 === (tick % 2) * 20 && tick <= 20) {
      const [a, b] = [{ time: tick * 50_000 }, { time: 9e6 + tick * 50_000 }];
      if (tick <= 10) s.frame("a", { ...a, sections: sail(old, 10 * tick, tick / 10) });
      if (tick === leaves) s.frame("a", { ...a, ...steps.left[1] });
      if (tick === arrives) s.frame("b", { ...b, ...steps.arrived[1], ...ship(next, 0, 1) });
      if (tick > arrives) s.frame("b", { ...b, sections: sail(next, 10 * (tick - arrives), 1 + (tick - arrives) / 10) });
    }
    const bodies = motion.bodies(Name);
    expect(bodies).toHaveLength(1);
    for (const { sector, entity, world, pose } of bodies) {
      const turret = motion.pose({ sector, entity: world.children(entity)[0] ?? 0 }) ?? pose;
      expect(translation(turret).X).toBeCloseTo(translation(pose).X + 1);
      drawn.push({ x: translation(pose).X, angle: heading(turret) });
    }
  }
  drawn.reduce((before, after) => {
    expect(after.x - before.x).toSatisfy((step: number) => step > -1e-9 && step < 2.1);
    expect(after.angle - before.angle).toSatisfy((step: number) => step > -1e-9 && step < 0.021);
    return after;
  });
  expect(drawn.at(-1)?.x).toBe(100 + 10 * (20 - arrives));
});
