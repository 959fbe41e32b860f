// Plays against the Go host, over real sockets, with the module that web.Generate wrote.
import type { Handoff } from "@orrery/client";
import { expect, test } from "vitest";
import { Boat, Echo, Lantern, Load, Loaded, Ping, PoseOf, Sail, Tows, Weather, types } from "./game.js";
import { eventually, useServer } from "./server.js";

const start = useServer("./internal/testserver", types);

test("the mirror has the host's state, and computes poses with its bits", async () => {
  const { client, mirror: west } = await (await start()).connect("ada", "west");
  const ark = west.lookup("ark") ?? 0;
  expect(west.query([Boat]).map(([, boat]) => boat.Name).sort()).toEqual(["Ark", "Skiff"]);
  expect(west.edges(ark, Tows)).toEqual([{ target: west.lookup("skiff"), value: { Rope: 2.5 } }]);
  expect(west.resource(Weather)).toEqual({ Wind: -3.25 });
  const [lantern = 0] = west.select({ with: [Lantern] });
  expect(west.children(ark)).toEqual([lantern]);
  expect(west.pose(lantern)).toEqual(await client.request(PoseOf, { Entity: lantern }, { sector: "west" }));
  expect([west.pose(west.lookup("skiff") ?? 0), west.pose(ark + 1)]).toEqual([undefined, undefined]);
  expect(client.session?.surfaces).toEqual([{ name: "sea.harbour", layout: "per-entity" }]);
});

test("every kind of value comes back from Go as it went", async () => {
  const { client, mirror: west } = await (await start()).connect("ada", "west");
  const value: Echo = {
    Bool: true, Small: -128, Wide: 2 ** 32 - 1, Int: -(2n ** 63n), Huge: 2n ** 64n - 1n, Float: 0.5, Complex: { re: 1, im: -2 },
    Entity: west.lookup("ark") ?? 0, Time: { seconds: -5, nanos: 999_999_999, offset: -3600 }, Text: "å🚢", Address: new Uint8Array([127, 0, 0, 1]),
    Bytes: new Uint8Array([0, 255]), Pair: [-1, 1], Long: Array.from({ length: 17 }, (_, n) => n % 3 === 0), Rows: [["a"], []],
    Map: new Map([[256, "x"], [1, "y"]]), Maybe: [null, 1.5], Nothing: {}, Tree: { Below: [{ Below: [] }] }, Nest: new Map([["in", new Map()]]),
  };
  expect(await client.request(Echo, value, { sector: "west" })).toEqual(value);
  expect(await client.command(Ping, {}, { sector: "west" })).toBe("pong");
  await expect(client.command(Load, { Key: "none" }, { sector: "west" })).rejects.toMatchObject({ status: "rejected", reason: "there is no such boat" });
  await expect(client.locate("none")).rejects.toMatchObject({ status: "rejected" });
});

test("commands apply once, and events come once, when their answers are lost", async () => {
  const { client, mirror: west, socket } = await (await start()).connect("ada", "west");
  const numbers: number[] = [];
  client.onEvent(Loaded, ({ number }) => numbers.push(number));
  for (let round = 1; round <= 5; round++) {
    const cut = socket();
    if (cut) cut.onmessage = ({ data }) => { if (new Uint8Array(data as ArrayBuffer)[0] === 3) cut.terminate(); };
    await client.command(Load, { Key: "ark" }, { key: "ark" });
    expect(socket()).not.toBe(cut);
    expect(west.get(west.lookup("ark") ?? 0, Boat)?.Cargo).toBe(round);
  }
  expect([numbers.length, new Set(numbers).size]).toEqual([5, 5]);
});

test("a follower and commands keep up with a boat that changes sectors", async () => {
  const { client, mirror: west } = await (await start()).connect("ada", "west");
  const from = { sector: "west", entity: west.lookup("ark") ?? 0 };
  const follower = client.follow(from);
  const handoffs: Handoff[] = [];
  client.onHandoff((handoff) => handoffs.push(handoff));
  await client.command(Sail, { Key: "ark", To: "east" }, { key: "ark" });
  await client.command(Load, { Key: "ark" }, { key: "ark", sector: "west" });
  const east = client.mirror("east");
  await eventually(() => {
    const to = { sector: "east", entity: east.lookup("ark") ?? 0 };
    expect(follower.state).toEqual({ status: "present", place: to });
    expect(handoffs).toEqual([{ from, to }]);
    expect(east.get(to.entity, Boat)).toEqual({ Name: "Ark", Cargo: 1 });
  });
  expect([west.lookup("ark"), await client.locate("ark")]).toEqual([undefined, "east"]);

  const [skiff = 0] = west.select({ with: [Boat] });
  await expect(client.request(PoseOf, { Entity: skiff }, { key: "ark", sector: "west" })).rejects.toMatchObject({ status: "moved", reason: "east" });
  expect(await client.request(PoseOf, { Entity: 0 }, { key: "ark", sector: "west" })).toHaveLength(3);
});
