import type { Address } from "@orrery/client";
import { encodeSchema, encodeValue, type Call } from "./wire.js";
import { expect, test, vi } from "vitest";
import { Aim, Count, Heal, Key, Script, id, int, manifest, set, useFakeClock } from "./script.js";

useFakeClock();

const idOf = (call: Call | undefined) => (call && "id" in call ? call.id : NaN);

test("a command keeps its id and sector until that sector says it has moved", async () => {
  const s = await Script.open();
  const done = s.client.command(Heal, { By: 1 }, { sector: "a", key: "ship" });
  const [first] = s.take();
  s.answer(first, "unavailable");
  expect(s.take()).toEqual([]);
  await vi.advanceTimersByTimeAsync(1000);
  expect(s.take()).toEqual([first]);
  expect(await s.reconnect()).toEqual([first]);

  s.answer(first, "moved", { reason: "b" });
  expect(s.take()).toEqual([]);
  await vi.advanceTimersByTimeAsync(1000);
  const [second] = s.take();
  expect(second).toMatchObject({ sector: "b", key: "ship" });
  expect(idOf(second)).toBeGreaterThan(idOf(first));
  s.answer(first, "moved", { reason: "c" });
  s.answer(second, "applied", { payload: { schema: encodeSchema(int), value: encodeValue(int, 7) } });
  expect(await done).toBe(7);
  expect(await s.reconnect()).toEqual([]);
});

const aimless = { At: [null, 0], Shares: new Map([[0, 7]]) };
const aimed = [{ ...aimless, At: [0, id(3)] }, { ...aimless, Shares: new Map([[id(3), 0]]) }];

test.each(aimed)("a value that holds an entity waits out a transit, and goes to no other sector", async (value) => {
  const s = await Script.open();
  const done = s.client.command(Aim, value, { sector: "a", key: "ship" });
  s.answer(s.take()[0], "moved", { reason: "a" });
  await vi.advanceTimersByTimeAsync(1000);
  const [again] = s.take();
  expect(again).toMatchObject({ sector: "a" });
  s.answer(again, "moved", { reason: "b" });
  await expect(done).rejects.toMatchObject({ name: "CallError", status: "moved", reason: "b" });
  expect(await s.reconnect()).toEqual([]);
});

test("a command that finds its instance closed follows its key, unless it may have run there", async () => {
  const s = await Script.open();
  const closed = { reason: "the sector has closed" };
  const repeated = s.client.command(Aim, aimless, { sector: "cave", key: "ship" });
  s.take();
  s.answer((await s.reconnect())[0], "unknown", closed);
  await expect(repeated).rejects.toMatchObject({ status: "unknown" });

  const keyless = s.client.command(Aim, aimless, { sector: "cave" });
  s.answer(s.take()[0], "unknown", closed);
  await expect(keyless).rejects.toMatchObject({ status: "rejected" });

  const done = s.client.command(Aim, aimless, { sector: "cave", key: "ship" });
  s.answer(s.take()[0], "unknown", closed);
  await vi.advanceTimersByTimeAsync(1000);
  s.answer(s.take()[0], "applied", { reason: "town" });
  const [again] = s.take();
  expect(again).toMatchObject({ kind: "command", sector: "town" });
  s.answer(again, "applied");
  await done;
});

test.each(aimed)("a value that holds an entity needs its sector named, even if a mirror has the key", async (value) => {
  const s = await Script.open();
  s.client.watch("a");
  s.frame("a", { snapshot: true, born: [id(1)], sections: [set(id(1), Key, "ship")] });
  s.take();
  for (const key of ["ship", "other"]) await expect(s.client.command(Aim, value, { key })).rejects.toThrow(TypeError);
  expect(s.take()).toEqual([]);
  void s.client.command(Aim, aimless, { key: "ship" });
  expect(s.take()).toMatchObject([{ kind: "command", sector: "a" }]);
});

test("a call with only a key locates it first, and is in no doubt until then", async () => {
  const s = await Script.open();
  const done = s.client.request(Count, 1, { key: "ship" });
  const [locate] = s.take();
  expect(locate).toMatchObject({ kind: "locate", key: "ship" });
  s.answer(locate, "applied", { reason: "b" });
  const [request] = s.take();
  expect(request).toMatchObject({ kind: "request", sector: "b", key: "ship" });
  s.answer(request, "applied", { payload: { schema: encodeSchema(int), value: encodeValue(int, 7) } });
  expect(await done).toBe(7);

  const sent = s.client.command(Heal, { By: 1 }, { key: "ship" });
  s.client.close();
  await expect(sent).rejects.toMatchObject({ status: "cancelled" });
});

test.each<unknown>(["a", undefined, {}, { sector: 1 }])("%j is no address", async (to) => {
  const s = await Script.open();
  await expect(s.client.command(Heal, { By: 1 }, to as Address)).rejects.toThrow(TypeError);
  await expect(s.client.request(Count, 1, to as Address)).rejects.toThrow("the address of t.Count must be");
  expect(s.take()).toEqual([]);
});

test("resent commands keep their order, and go by the new manifest", async () => {
  const s = await Script.open();
  for (const By of [1, 2]) void s.client.command(Heal, { By }, { sector: "a", key: "ship" });
  const [first, second] = s.take();
  s.answer(first, "moved", { reason: "b" });
  const next = [...manifest].reverse();
  const type = next.findIndex((t) => t.name === Heal.name);
  const again = await s.reconnect({ manifest: next });
  expect(again).toMatchObject([{ sector: "b", type }]);
  expect(idOf(again[0])).toBeGreaterThan(idOf(second));
  s.answer(again[0], "applied");
  expect(s.take()).toMatchObject([{ id: idOf(second), sector: "a", type }]);
});

test.each(["rejected", "failed", "unknown"] as const)("%s is final", async (status) => {
  const s = await Script.open();
  const done = s.client.command(Heal, { By: 1 }, { sector: "a" });
  s.answer(s.take()[0], status, { reason: "no" });
  await expect(done).rejects.toMatchObject({ name: "CallError", status, reason: "no" });
  expect(await s.reconnect()).toEqual([]);
});

test("a command is not resent as another player", async () => {
  const s = await Script.open();
  const done = expect(s.client.command(Heal, { By: 1 }, { sector: "a" })).rejects.toMatchObject({ status: "unknown" });
  expect(await s.reconnect({ player: "bob" })).toEqual([]);
  await done;
});

test("a value that does not fit, and a call that is aborted, are never sent", async () => {
  const s = await Script.open();
  await expect(s.client.command(Heal, { By: 1.5 }, { sector: "a" })).rejects.toThrow("t.Heal.By must be a signed integer of 32 bits, and is 1.5");
  await expect(s.client.command(Heal, { By: 1 }, { sector: "a" }, { signal: AbortSignal.abort() })).rejects.toMatchObject({ status: "cancelled" });
  expect(s.take()).toEqual([]);
});

test("an answer of another type is never misread", async () => {
  const s = await Script.open();
  const done = s.client.request(Count, 1, { sector: "a" });
  s.answer(s.take()[0], "applied", { payload: { schema: encodeSchema({ kind: "bool" }), value: new Uint8Array([1]) } });
  await expect(done).rejects.toThrow("the answer to t.Count has changed");
  expect(s.client.state.status).toBe("outdated");
});

test("ids go by the server's clock, not the page's", async () => {
  const s = await Script.open();
  const clockMicros = (Date.now() + 3_600_000) * 1000;
  await s.reconnect({ clockMicros });
  void s.client.command(Heal, { By: 1 }, { sector: "a" });
  expect(s.take().map((call) => "id" in call && call.id >= clockMicros)).toEqual([true]);
});
