// Builds the real module, and plays with it against the Go host.
import { Motion, translation, type ControlOptions, type Effect } from "@orrery/client";
import { execFile } from "node:child_process";
import { copyFile, mkdir, mkdtemp, readFile, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { ModulePredictor, instantiate } from "../src/control/module.js";
import { lagging } from "./lag.js";
import { Hat, Move, Puck, Skater, Thrown, types } from "./rink.js";
import { eventually, useServer } from "./server.js";
import { decodeValue, encodeValue } from "./wire.js";

const root = join(import.meta.dirname, "../..");
const go = (cwd: string, ...words: string[]) => promisify(execFile)("go", words, { cwd });
const still: Move = { Way: { X: 0, Y: 0, Z: 0 }, Turn: 0, Throw: false };

let folder = "";
const moduleFile = () => join(folder, "predictor.wasm");
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), "orrery-predictor-"));
  await go(root, "run", "./web/cmd/buildpredictor", "./web/internal/rink", "Plugin", moduleFile());
  return () => rm(folder, { recursive: true });
}, 600_000);
const start = useServer("./internal/rinkserver", types);

/** Has a player control their skater, through a link with a round trip of 100 ms and 20 ms of jitter. */
async function skate(options?: ControlOptions, player = "ada") {
  // For Bob, the server builds the module itself.
  const server = await (player === "bob" ? start() : start(moduleFile()));
  const { client } = await server.connect(player, "east", (Socket) => lagging(Socket, () => 45 + 10 * Math.random()));
  const keys = { next: [] as Move[] };
  let samples = 0;
  const sample = () => {
    samples++;
    return keys.next.shift() ?? still;
  };
  const me = client.control(Move, sample, options ?? { predictor: `${server.url}/orrery/predictor.wasm` });
  const motion = new Motion(client);
  const xs = (type: typeof Skater | typeof Hat | typeof Puck) => motion.bodies<unknown>(type).map(({ pose }) => translation(pose).X).filter((x) => x < -50);
  let consumed = 0;
  client.watches.updates.add(({ state }) => { consumed = Math.max(consumed, state?.consumed ?? 0); });
  /** Resolves once the server has got past all the keys. */
  const settled = async () => {
    await eventually(() => expect(keys.next).toEqual([]));
    const last = samples;
    await eventually(() => expect(consumed).toBeGreaterThan(last));
  };
  return { client, me, motion, keys, xs, settled };
}

test("a throw shows before the server has it, is heard once, and its puck is drawn once", async () => {
  const { client, me, motion, keys, settled } = await skate();
  await eventually(() => expect(me.prediction).toBe("on"));
  const mirror = client.mirror("east");
  const served = () => mirror.get(me.place?.entity ?? 0, Skater)?.Throws ?? 0;
  const pucks = () => motion.bodies(Puck).map(({ entity }) => Math.sign(entity));
  let heard: [Effect<Thrown>, ...unknown[]][] = [];
  const seen = new Set<string>();
  me.onEffect(Thrown, (effect) => heard.push([effect, me.predicted(Skater)?.Throws, served(), pucks()]));
  mirror.subscribe(() => seen.add(pucks().join()));
  /** Throws until the server takes it. After a stall of this machine, that skips the inputs which have piled up. */
  const throwOne = async () => {
    const before = served();
    while (served() === before) {
      heard = [];
      keys.next = [{ ...still, Throw: true }];
      await settled();
    }
    return heard.map(([effect]) => effect.predicted);
  };

  await throwOne();
  expect(heard).toEqual([[{ sector: "east", predicted: true, payload: { By: me.place?.entity, Number: 1 } }, 1, 0, [-1]]]);
  expect([pucks(), [...seen].filter((drawn) => drawn !== "" && drawn !== "-1")]).toEqual([[1], ["1"]]);
  me.setPrediction(false);
  expect([me.prediction, await throwOne()]).toEqual(["off", [false]]);
  me.setPrediction(true);
  expect(await throwOne()).toEqual([true]);
});

test("a skater and its hat cross a border with no correction, and are drawn once throughout", async () => {
  const { client, me, keys, xs, settled } = await skate();
  await eventually(() => expect(me.prediction).toBe("on"));
  await settled();
  const drawn: number[][] = [];
  const drawing = setInterval(() => drawn.push([xs(Skater).length, xs(Hat).length]), 4);
  onTestFinished(() => clearInterval(drawing));
  keys.next = Array<Move>(90).fill({ ...still, Way: { X: -1, Y: 0, Z: 0 } });
  await eventually(() => expect([keys.next, me.place?.sector]).toEqual([[], "west"]));
  await eventually(() => {
    const pose = client.mirror("west").pose(me.place?.entity ?? 0);
    const x: unknown = expect.closeTo(pose ? translation(pose).X : NaN, 1);
    expect([xs(Skater), xs(Hat)]).toEqual([[x], [x]]);
  });
  expect(new Set(drawn.flat())).toEqual(new Set([1]));
  expect([me.corrections, me.lastCorrection]).toEqual([0, undefined]);
});

test("steps that search among posts, and one that panics, are predicted rightly", { timeout: 600_000 }, async () => {
  const warned = vi.spyOn(console, "warn").mockImplementation(() => undefined);
  onTestFinished(() => warned.mockRestore());
  const { me, keys, settled } = await skate(undefined, "bob");
  await vi.waitFor(() => expect(me.prediction).toBe("on"), { timeout: 500_000 });
  await settled();
  const glide = Array<Move>(20).fill({ ...still, Way: { X: 1, Y: 0.3, Z: 0 }, Turn: 0.3 });
  keys.next = [...glide, { ...still, Turn: 2000, Throw: true }, ...glide];
  await settled();
  expect([me.prediction, me.corrections, me.predicted(Skater)?.Throws]).toEqual(["on", 0, 0]);
  expect(me.predicted(Skater)?.Sensed).toBeGreaterThan(0);
  expect(warned.mock.calls).toEqual([[expect.stringContaining("the skater is dizzy")]]);
});

/** Returns a module that has Bob's sector, and that no client drives. `listen` hears each call and its reply. */
async function alone(listen?: (call: Uint8Array, reply: Uint8Array) => void) {
  const server = await start(moduleFile());
  const { client } = await server.connect("bob", "east");
  const received = new Promise<Uint8Array>((resolve) => client.watches.updates.add(({ frame, state, bytes }) => { if (frame?.snapshot && state) resolve(bytes); }));
  client.control(Move, () => still);
  client.watches.rewatch("all");
  const snapshot = await received;
  const { manifest, welcome } = client.connection;
  client.close();

  const exchange = await instantiate(await readFile(moduleFile()));
  const predictor = new ModulePredictor((call) => {
    const reply = exchange(call);
    listen?.(call, reply);
    return reply;
  });
  const [move, skater] = [Move, Skater].map(({ name }) => manifest.find((type) => type.name === name));
  if (!move || !skater) throw new Error("the manifest lacks the game's types");
  predictor.welcome(welcome);
  let seed = 1;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2 ** 30 - 1;
  /** Starts a stream from the snapshot, and returns what the skater has sensed after each of some random steps. */
  const wander = (stream: number, steps: number) => {
    predictor.receive(0, snapshot);
    predictor.reconcile(0, "east", stream, true, 0);
    return Array.from({ length: steps }, (_, n) => {
      const value = encodeValue(move.schema, { Way: { X: 3 * random(), Y: 3 * random(), Z: random() / 20 }, Turn: random(), Throw: random() > 0.95 });
      predictor.step(manifest.indexOf(move), { number: n + 1, value, shown: 0, at: 0, until: 0 }, 0);
      const stats = predictor.bodies()[0]?.values.find(({ type }) => manifest[type] === skater);
      return stats && (decodeValue(skater.schema, stats.value) as Skater).Sensed;
    });
  };
  return { server, predictor, wander };
}

test("native and WebAssembly steps give the same bits", async () => {
  const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");
  const calls: string[] = [], replies: string[] = [];
  const { server, wander } = await alone((call, reply) => {
    calls.push(hex(call));
    replies.push(hex(reply));
  });
  const sensed = new Set(Array.from({ length: 25 }, (_, n) => wander(n + 1, 200)).flat());
  expect(sensed.size).toBe(5000);
  const native = (await server.order(calls.join(" "))).split(" ");
  expect([native.length, replies.findIndex((reply, n) => reply !== native[n])]).toEqual([replies.length, -1]);
});

test("the module's memory stops growing", async () => {
  let size = 0;
  // A reply lies in that memory.
  const { predictor, wander } = await alone((_, reply) => { size = reply.buffer.byteLength; });
  const sizes = Array.from({ length: 400 }, (_, n) => {
    wander(n + 1, 20);
    if (n % 2 === 0) predictor.forget("east");
    return size;
  });
  expect(size).toBeLessThan(1.5 * (sizes[100] ?? 0));
});

/** Writes a user's module, with the rink in an internal package, and a main that builds the predictor of one of its functions. */
async function userModule(edit: (rink: string) => string) {
  const home = await mkdtemp(join(folder, "my game "));
  const requirements = (await readFile(join(root, "go.mod"), "utf8")).replace(/^module .*/, "module example.com/my.game");
  await writeFile(join(home, "go.mod"), `${requirements}\nrequire github.com/orrery/orrery v0.0.0\nreplace github.com/orrery/orrery => ${JSON.stringify(root)}\n`);
  await copyFile(join(root, "go.sum"), join(home, "go.sum"));
  await mkdir(join(home, "internal/rink.v2"), { recursive: true });
  const write = async (change: (rink: string) => string) => writeFile(join(home, "internal/rink.v2/rink.go"), change(await readFile(join(root, "web/internal/rink/rink.go"), "utf8")));
  await write(edit);
  await writeFile(join(home, "main.go"), `package main

import (
	"context"
	"log"
	"os"

	rink "example.com/my.game/internal/rink.v2"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/web"
)

func Local() *game.Plugin { return rink.Plugin() }

func main() {
	module, err := web.BuildPredictor(context.Background(), map[string]func() *game.Plugin{"shared": rink.Plugin, "main": Local}[os.Args[1]])
	if err != nil {
		log.Fatal(err)
	}
	os.Stdout.Write(module)
}
`);
  await go(home, "build", "-o", "game.exe");
  const build = async (which: string, cwd = home) => (await promisify(execFile)(join(home, "game.exe"), [which], { cwd, encoding: "buffer", maxBuffer: 2 ** 26 })).stdout;
  return { home, write, build };
}

test("a user's module builds its predictor, and one with other steps is noticed", { timeout: 600_000 }, async () => {
  const user = await userModule((rink) => rink.replace("speed = 10", "speed = 11"));
  const predictor = await user.build("shared");
  expect(await readdir(join(user.home, "internal/rink.v2"))).toEqual(["rink.go"]);
  await expect(user.build("main")).rejects.toThrow("move the shared plugin to a package of its own");

  const logged = vi.spyOn(console, "error").mockImplementation(() => undefined);
  onTestFinished(() => logged.mockRestore());
  const { me, keys, xs } = await skate({ predictor });
  await eventually(() => expect(me.prediction).toBe("mismatched"));
  keys.next = Array<Move>(6).fill({ ...still, Way: { X: 1, Y: 0, Z: 0 } });
  await eventually(() => expect(xs(Skater)[0]).toBeGreaterThan(-92));
  expect(logged.mock.calls).toEqual([[expect.stringContaining("its steps differ")]]);

  // The root of a workspace is in no module.
  await go(folder, "work", "init", user.home);
  expect((await user.build("shared", folder)).subarray(1, 4).toString()).toBe("asm");

  await user.write((rink) => rink.replace("speed = 10", "speed = fast"));
  await expect(user.build("shared")).rejects.toThrow(/rink\.go:\d+:\d+: undefined: fast/);
  await user.write((rink) => `${rink}\nfunc init() { panic("thin ice") }\n`);
  await expect(instantiate(await user.build("shared"))).rejects.toThrow("panic: thin ice");
});
