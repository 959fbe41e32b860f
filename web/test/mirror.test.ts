import type { LogEntry } from "@orrery/client";
import { indexOf, type Section } from "./wire.js";
import { expect, test, vi } from "vitest";
import { ChildOf, Health, Key, Name, Script, id, link, lose, rolled, set, useFakeClock } from "./script.js";

useFakeClock();

interface Thing {
  health?: { Now: number; Most: number } | undefined;
  parent?: number | undefined;
}

test.each([1, 2, 3])("random frames and snapshots leave the mirror and its observers equal to a model, seed %i", async (seed) => {
  const random = (n: number) => (seed = (seed * 48271) % 2147483647) % n;
  const s = await Script.open();
  const { mirror } = s.client.watch("a");
  const observed = new Map<number, unknown>();
  mirror.observeQuery([Health], { without: [ChildOf] }, {
    enter: (e, h) => observed.set(e, h),
    update: (e, h) => observed.set(e, h),
    exit: (e, last) => last === observed.get(e) && observed.delete(e),
  });
  const living = new Set<number>();
  mirror.observeQuery([], { enter: (e) => living.add(e), exit: (e) => living.delete(e) });
  let model = new Map<number, Thing>();
  for (let round = 0; round < 200; round++) {
    const snapshot = round === 0 || random(10) === 0;
    const ids = [1, 2, 3, 4, 5, 6].flatMap((index) => {
      const old = [...model.keys()].find((e) => indexOf(e) === index);
      return old && random(6) > 0 ? [old] : random(2) ? [id(index, round)] : [];
    });
    const known = snapshot ? new Map<number, Thing>() : model;
    const sections: Section[] = [];
    model = new Map(ids.map((e) => {
      const old = known.get(e);
      const thing: Thing = { health: old?.health, parent: ids.find((other) => other === old?.parent) };
      if (random(2)) sections.push(set(e, Health, (thing.health = { Now: random(2), Most: random(2) }), old?.health));
      else if (random(3) === 0) {
        sections.push(lose(e, Health));
        thing.health = undefined;
      }
      if (random(3) === 0) {
        thing.parent = ids[random(8)];
        sections.push(thing.parent ? link(e, ChildOf, thing.parent) : lose(e, ChildOf));
      }
      if (!old) sections.push(set(e, Key, `k${indexOf(e)}`));
      return [e, thing];
    }));
    s.frame("a", { snapshot, gone: [...known.keys()].filter((e) => !model.has(e)).map(indexOf), born: ids.filter((e) => !known.has(e)), sections });

    expect(new Map(mirror.entities().map((e) => [e, { health: mirror.get(e, Health), parent: mirror.parent(e) || undefined }]))).toEqual(model);
    expect(observed).toEqual(new Map([...model].filter(([, t]) => t.health && !t.parent).map(([e, t]) => [e, t.health])));
    expect(living).toEqual(new Set(ids));
    for (const e of ids) {
      expect(mirror.children(e)).toEqual(ids.filter((child) => model.get(child)?.parent === e));
      expect(mirror.descendants(e).sort()).toEqual(ids.filter((below) => mirror.ancestors(below).includes(e)).sort());
      expect(mirror.lookup(`k${indexOf(e)}`)).toBe(e);
    }
  }
});

test("a reconnection resumes events, reports a gap, and disturbs only what has changed", async () => {
  const s = await Script.open();
  const { mirror } = s.client.watch("a");
  const state = (name: string) => ({ snapshot: true, born: [id(1)], sections: [set(id(1), Health, { Now: 1, Most: 2 }), set(id(1), Name, name)] });
  s.frame("a", { ...state("old"), lastEvent: 4 });
  const heard: unknown[] = [];
  mirror.observe(id(1), Health, (health) => heard.push(health));
  mirror.observe(id(1), Name, (name) => heard.push(name));
  s.client.onLog((entry: LogEntry) => heard.push(entry.kind === "gap" ? "gap" : entry.number));
  expect(await s.reconnect()).toEqual([{ kind: "watch", sector: "a", resume: 5, edits: true }]);
  expect([mirror.status, mirror.size]).toEqual(["stale", 1]);
  s.frame("a", { ...state("new"), gap: true, lastEvent: 9, events: [rolled(9, 6)] });
  expect([mirror.status, ...heard]).toEqual(["live", "gap", 9, "new"]);
});

test("a frame that contradicts the mirror changes nothing", async () => {
  const s = await Script.open();
  const { mirror } = s.client.watch("a");
  s.frame("a", { snapshot: true, born: [id(1)] });
  s.frame("a", { born: [id(2)], sections: [set(id(1), Name, "x"), set(id(2), Health, { Now: 1, Most: 2 }, { Now: 0, Most: 2 })] });
  expect([s.client.state.status, mirror.entities(), mirror.get(id(1), Name)]).toEqual(["protocol", [id(1)], undefined]);
});

test("a watch is shared, renewed when the server asks, and emptied when it is refused or stopped", async () => {
  const s = await Script.open();
  const [one, two] = [s.client.watch("a"), s.client.watch("a")];
  const fill = () => s.frame("a", { snapshot: true, born: [id(1)] });
  expect(s.take()).toEqual([{ kind: "watch", sector: "a", resume: 0, edits: true }]);
  fill();
  s.send({ kind: "unwatched", sector: "a", again: true, reason: "" });
  await vi.advanceTimersByTimeAsync(100);
  expect(s.take()).toEqual([{ kind: "watch", sector: "a", resume: 1, edits: true }]);
  s.send({ kind: "unwatched", sector: "a", again: false, reason: "members only" });
  expect([one.mirror.status, one.mirror.reason, one.mirror.size]).toEqual(["refused", "members only", 0]);
  s.send({ kind: "roles", roles: ["member"] });
  expect([s.take().length, s.client.session?.roles]).toEqual([1, ["member"]]);
  fill();
  one.stop();
  one.stop();
  expect([s.take(), two.mirror.size]).toEqual([[], 1]);
  two.stop();
  fill();
  expect([s.take(), two.mirror.size]).toEqual([[{ kind: "unwatch", sector: "a" }], 0]);
});
