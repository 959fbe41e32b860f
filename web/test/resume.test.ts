import { expect, test } from "vitest";
import { Rolled, Script, rolled, useFakeClock } from "./script.js";

useFakeClock();

test("two watches in a row give each event once", async () => {
  const s = await Script.open();
  const heard: number[] = [];
  s.client.onEvent(Rolled, (e) => heard.push(e.number));
  s.client.watch("a");
  s.frame("a", { snapshot: true, lastEvent: 4 });
  s.send({ kind: "unwatched", sector: "a", again: false, reason: "no" });
  s.take();
  s.send({ kind: "roles", roles: ["x"] });
  s.send({ kind: "roles", roles: ["x", "y"] });
  for (const call of s.take()) {
    expect(call).toMatchObject({ kind: "watch", resume: 5 });
    s.frame("a", { snapshot: true, lastEvent: 5, events: [rolled(5, 1)] });
  }
  expect(heard).toEqual([5]);
});
