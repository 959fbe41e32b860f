import { encodeSchema, encodeValue, type Call } from "@orrery/client/wire";
import { expect, test, vi } from "vitest";
import { Count, Heal, Script, int, manifest, useFakeClock } from "./script.js";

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

test("resent commands ascend by id, and go by the new manifest", async () => {
  const s = await Script.open();
  for (const By of [1, 2]) void s.client.command(Heal, { By }, { sector: "a" });
  const [first, second] = s.take();
  s.answer(first, "moved", { reason: "b" });
  const next = [...manifest].reverse();
  const again = await s.reconnect({ manifest: next });
  expect(again).toMatchObject([{ id: idOf(second), type: next.findIndex((t) => t.name === Heal.name) }, { sector: "b" }]);
  expect(idOf(again[1])).toBeGreaterThan(idOf(second));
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
  const done = s.client.request(Count, 1, "a");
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
