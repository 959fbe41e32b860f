// Follows changes to single elements and edges on the Go host, over real sockets.
import type { Mirror } from "@orrery/client";
import { expect, test } from "vitest";
import { Board, Inventory, Knows, Owes, Stall, types } from "./market.js";
import { eventually, useServer } from "./server.js";

const start = useServer("../internal/testkit/market/marketserver", types);

test("one item of 500 and one edge of 200,000 take tens of bytes, and leave the others the same objects", async () => {
  const { order, connect } = await start();
  await order("open 200000");
  const { mirror, socket } = await connect("ada", "square");
  const [keeper = 0] = mirror.select({ with: [Inventory] });
  const [items = [], edges] = [mirror.get(keeper, Inventory), mirror.edges(keeper, Knows)];
  const frames: number[] = [];
  socket()?.addEventListener("message", ({ data }) => { if (new Uint8Array(data as ArrayBuffer)[0] === 2) frames.push((data as ArrayBuffer).byteLength); });
  for (const [n, line] of ["count 250", "trust 7", "forget 0", "meet 5"].entries()) {
    await order(line);
    await eventually(() => expect(frames).toHaveLength(n + 1));
  }
  expect(Math.max(...frames)).toBeLessThan(64);

  const [newItems = [], newEdges] = [mirror.get(keeper, Inventory), mirror.edges(keeper, Knows)];
  expect([items[250]?.Count, newItems[250]?.Count, newItems.filter((item, n) => item === items[n]).length]).toEqual([250, 251, 499]);
  expect([edges[7]?.value.Trust, newEdges[6]?.value.Trust, newEdges.at(-1)?.value.Trust, newEdges.length]).toEqual([0, 1, 5, 200_000]);
  expect(newEdges.filter((edge, n) => edge === edges[n + 1]).length).toBe(199_998);
  expect([edges[0], newEdges.at(-1)].map((edge) => mirror.sources(edge?.target ?? 0, Knows))).toEqual([[], [keeper]]);
}, 60_000);

test("under random edits a mirror equals a fresh snapshot, and no value that it has handed out changes", async () => {
  const { order, connect } = await start();
  await order("open 100");
  const { mirror } = await connect("ada", "square");
  const [keeper = 0] = mirror.select({ with: [Inventory] });
  const state = (of: Mirror) => [of.get(keeper, Inventory), of.get(keeper, Stall), of.resource(Board), of.edges(keeper, Knows), of.edges(keeper, Owes)];
  const held: [unknown, string][] = [];
  const textOf = (value: unknown) => JSON.stringify(value, (_, part: unknown) => (part instanceof Map ? [...part] : part));
  mirror.subscribe(() => held.push([state(mirror), textOf(state(mirror))]));
  for (let round = 1; round <= 160; round++) {
    await order("trade 0");
    await eventually(() => expect(mirror.resource(Board)?.Round).toBe(round));
    if (round % 20 > 0) continue;
    const witness = await connect(`witness${round}`, "square");
    expect(state(mirror)).toEqual(state(witness.mirror));
    witness.client.close();
  }
  expect(held).toHaveLength(160);
  expect(held.filter(([value, text]) => textOf(value) !== text)).toHaveLength(0);
}, 60_000);
