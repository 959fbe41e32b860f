// Inputs, their pace and their way, against a scripted server on virtual time.
import { Motion, translation, type ControlOptions } from "@orrery/client";
import { afterEach, expect, test, vi } from "vitest";
import type { Predictor } from "../src/control/predictor.js";
import { Local, Name, Push, Rolled, Script, at, id, rolled, set, useFakeClock } from "./script.js";
import type { Controlled, Frame, Inputs } from "./wire.js";

useFakeClock();
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});

const hero = id(1);
const world = (entity = hero) => ({ snapshot: true, born: [entity], sections: [set(entity, Name, "hero"), set(entity, Local, at(0))] });
const errors = () => vi.spyOn(console, "error").mockImplementation(() => undefined);

/** Connects a client whose inputs count up from 1, and shows it its entity in the sector "a". */
async function steer(options: ControlOptions = {}, sample?: () => number) {
  const s = await Script.open();
  const watch = s.client.watch("a");
  let samples = 0;
  const me = s.client.control(Push, sample ?? (() => ++samples), options);
  await vi.advanceTimersByTimeAsync(0);
  const tell = (sector: string, rest: Partial<Controlled>, frame?: Partial<Frame>) => s.state(sector, { status: "here", entity: hero, ...rest }, frame);
  const sent = () => s.take().filter((call) => call.kind === "inputs");
  tell("a", {}, world());
  return { s, me, watch, tell, sent };
}

const numbers = (messages: Inputs[]) => messages.flatMap(({ first, inputs }) => inputs.map((_, n) => first + n));
const streamOf = (messages: Inputs[]) => messages[0]?.stream ?? 0;

test("each watch asks for states, until the control stops", async () => {
  const { s, me } = await steer();
  s.client.watch("b");
  expect(s.take().filter((call) => call.kind === "control")).toEqual([{ kind: "control", sector: "a", on: true }, { kind: "control", sector: "b", on: true }]);
  expect((await s.reconnect()).map((call) => call.kind)).toEqual(["control", "watch", "control", "watch"]);
  me.stop();
  await vi.advanceTimersByTimeAsync(500);
  expect([me.status, s.take()]).toEqual(["stopped", [{ kind: "control", sector: "a", on: false }, { kind: "control", sector: "b", on: false }]]);
});

test("one input is sent each tick, and no more than a window goes unconsumed", async () => {
  const { sent } = await steer();
  await vi.advanceTimersByTimeAsync(200);
  expect(numbers(sent())).toEqual([1, 2, 3, 4, 5]);
  await vi.advanceTimersByTimeAsync(3000);
  expect(numbers(sent()).at(-1)).toBe(30);
});

test.each([0.96, 1.04])("the buffer stays short and seldom empty when the server's ticks take %f of the client's", async (drift) => {
  const { tell, sent } = await steer();
  let stream = 0, received = 0, consumed = 0;
  const slacks: number[] = [];
  for (let tick = 0; tick < 600; tick++) {
    await vi.advanceTimersByTimeAsync(50 * drift);
    const messages = sent();
    stream ||= streamOf(messages);
    received += numbers(messages).length;
    const slack = received - consumed - 1;
    if (slack >= 0) consumed++;
    slacks.push(slack);
    tell("a", { stream, consumed, slack });
  }
  expect(Math.max(...slacks.slice(100))).toBeLessThanOrEqual(3);
  expect(slacks.slice(100).filter((slack) => slack < 0).length).toBeLessThan(25);
});

test("a hidden tab samples nothing, and makes nothing up afterwards", async () => {
  const page = { hidden: false };
  vi.stubGlobal("document", page);
  const { sent } = await steer();
  page.hidden = true;
  await vi.advanceTimersByTimeAsync(2000);
  expect(numbers(sent())).toEqual([1]);
  page.hidden = false;
  await vi.advanceTimersByTimeAsync(60);
  expect(numbers(sent())).toEqual([2]);
});

test("inputs follow the entity into a sector that only the control watches, and it is drawn once throughout", async () => {
  const { s, me, watch, tell, sent } = await steer();
  const motion = new Motion(s.client);
  const drawnIn = () => motion.bodies(Name).map((body) => body.sector);
  watch.stop();
  await vi.advanceTimersByTimeAsync(100);
  const stream = streamOf(sent());
  tell("a", { status: "left", entity: 0, to: "b", stream, consumed: 1 }, { gone: [1], moves: [{ kind: "left", entity: hero, other: "b", there: 0 }] });
  await vi.advanceTimersByTimeAsync(300);
  expect([sent().map((m) => m.sector), drawnIn()]).toEqual([Array(6).fill("a"), ["a"]]);

  tell("b", { entity: id(7), stream, consumed: 4 }, world(id(7)));
  const again = sent();
  expect([again[0]?.sector, streamOf(again), numbers(again)]).toEqual(["b", stream, [5, 6, 7, 8, 9]]);
  expect([me.place, drawnIn()]).toEqual([{ sector: "b", entity: id(7) }, ["b"]]);
});

test("an old sector's late state does not take the entity back", async () => {
  const { s, me, tell, sent } = await steer();
  s.client.watch("b");
  await vi.advanceTimersByTimeAsync(200);
  const stream = streamOf(sent());
  tell("b", { stream, consumed: 3 }, world());
  tell("a", { stream, consumed: 2 });
  expect(me.place?.sector).toBe("b");
});

test("a control yields to another tab until that stops, and a break starts a new stream", async () => {
  const { s, me, tell, sent } = await steer();
  const statuses: string[] = [];
  me.subscribe(() => statuses.push(me.status));
  const foreign = streamOf(sent()) + 5;
  tell("a", { stream: foreign, consumed: 1 });
  await vi.advanceTimersByTimeAsync(500);
  expect(sent()).toEqual([]);
  tell("a", { stream: foreign, consumed: 9, stopped: true });
  const second = streamOf(sent());
  expect(second).toBeGreaterThan(foreign);

  await s.reconnect();
  tell("a", { stream: second, consumed: 1 }, world());
  const third = sent();
  expect([streamOf(third) > second, numbers(third)]).toEqual([true, [1]]);
  expect(statuses).toEqual(["yielded", "active", "searching", "active"]);
});

test("a new control stops the old one, and keeps its sector", async () => {
  const { s, me, watch, tell } = await steer();
  watch.stop();
  const next = s.client.control(Push, () => 0);
  tell("a", {});
  expect([me.status, next.status]).toEqual(["stopped", "active"]);
});

test("a sample that does not fit is logged once, and counts as the zero input", async () => {
  const logged = errors();
  let value = 0.5;
  const { sent } = await steer({}, () => value);
  await vi.advanceTimersByTimeAsync(500);
  const sizes = () => new Set(sent().flatMap(({ inputs }) => inputs.map((input) => input.value.length)));
  expect([sizes(), logged.mock.calls.length, String(logged.mock.calls[0]?.[1])]).toEqual([new Set([0]), 1, expect.stringContaining("t.Push must be a signed integer")]);
  value = 1;
  await vi.advanceTimersByTimeAsync(60);
  expect(sizes()).toEqual(new Set([4]));
});

test("an input names the moment that was being drawn", async () => {
  const { s, tell, sent } = await steer();
  const motion = new Motion(s.client, { delay: 120 });
  for (let tick = 1; tick <= 10; tick++) {
    await vi.advanceTimersByTimeAsync(50);
    tell("a", { time: tick * 50_000 }, { time: tick * 50_000, sections: [set(hero, Local, at(tick * 50))] });
  }
  const drawn = motion.bodies(Name).map(({ pose }) => translation(pose).X);
  expect([drawn[0], sent().at(-1)?.inputs[0]?.viewTime]).toEqual([expect.closeTo(380), 380_001]);

  // A slow page shows that picture for longer than a tick.
  await vi.advanceTimersByTimeAsync(100);
  expect(sent().map(({ inputs }) => inputs[0]?.viewTime)).toEqual([380_001, 380_001]);
});

test("an input can be taken early, but only one, and the pace stays", async () => {
  const { me, sent } = await steer();
  await vi.advanceTimersByTimeAsync(10);
  me.sampleNow();
  me.sampleNow();
  expect(numbers(sent())).toEqual([1, 2]);
  await vi.advanceTimersByTimeAsync(85);
  expect(sent()).toEqual([]);
  await vi.advanceTimersByTimeAsync(10);
  expect(numbers(sent())).toEqual([3]);
});

/** Returns a predictor that shows the entity at X = 100, and says that each frame's first event has been predicted. */
function stub(rest: Partial<Predictor> = {}): ControlOptions {
  const progress = { effects: [], corrections: 0, last: { type: "", field: "" } };
  const predictor: Predictor = {
    welcome: () => [1], receive: () => [0], forget: () => undefined, stop: () => undefined, reconcile: () => progress, step: () => progress,
    bodies: () => [{ serial: 1, sector: "a", entity: hero, gone: false, values: [], lacks: [] }], pose: () => at(100), ...rest,
  };
  return { load: () => Promise.resolve(predictor) };
}

test("a predictor that crashes leaves the game playable", async () => {
  const logged = errors();
  let broken = false;
  const { s, me, tell, sent } = await steer(stub({ pose: () => { if (broken) throw new Error("unreachable"); return at(100); } }));
  const motion = new Motion(s.client);
  const heard: number[] = [];
  me.onEffect(Rolled, ({ payload }) => heard.push(payload));
  const look = () => [me.prediction, motion.bodies(Name).map(({ pose }) => translation(pose).X)];
  tell("a", {}, { lastEvent: 2, events: [rolled(1, 1), rolled(2, 2)] });
  expect(look()).toEqual(["on", [100]]);

  broken = true;
  look();
  sent();
  tell("a", {}, { lastEvent: 3, events: [rolled(3, 3)] });
  await vi.advanceTimersByTimeAsync(100);
  expect([look(), numbers(sent()), heard, logged.mock.calls.length]).toEqual([["failed", [0]], [2, 3], [2, 3], 1]);
});

test.each([
  ["mismatched", "web.BuildPredictor", stub({ welcome: () => [7] })],
  ["mismatched", "t.Name has changed", stub({ welcome: () => "t.Name has changed" })],
  ["failed", "could not be loaded", { load: () => Promise.reject(new Error("404")) }],
])("a predictor that has %s says %s, and inputs flow", async (status, advice, options) => {
  const logged = errors();
  const { me, sent } = await steer(options);
  expect([me.prediction, logged.mock.calls.map(([text]) => String(text)), numbers(sent())]).toEqual([status, [expect.stringContaining(advice)], [1]]);
});

test.each([[50, 0, 55, 70], [50, 60, 95, 135], [150, 0, 155, 170]])("with frames %i ms apart and %i ms of jitter, others move evenly, %i to %i ms behind", async (gap, jitter, least, most) => {
  const s = await Script.open();
  let now = 0, next = 1, before = 0;
  const motion = new Motion(s.client, { now: () => now });
  s.client.watch("a");
  s.frame("a", world());
  for (now = 5; now <= 20_000; now += 5) {
    for (; next * gap + (((next * 7) % 11) / 10) * jitter <= now; next++) s.frame("a", { time: next * gap * 1000, sections: [set(hero, Local, at(next * gap))] });
    const [x = NaN] = motion.bodies(Name).map(({ pose }) => translation(pose).X);
    if (now > 5000) expect((x - before) / 5).toSatisfy((speed: number) => speed > 0.8 && speed < 1.25);
    before = x;
  }
  expect(motion.delay).toSatisfy((delay: number) => delay >= least && delay <= most);
});

test("an entity that has passed through a sector is awaited at the end, and the sectors behind it stay watched for a while", async () => {
  const { s, me, watch, tell, sent } = await steer();
  watch.stop();
  const stream = streamOf(sent());
  const left = (sector: string, to: string, frame?: Partial<Frame>) => tell(sector, { status: "left", entity: 0, to, stream }, frame);
  const watched = () => s.client.mirrors().map(({ sector }) => sector);
  left("a", "b");
  left("b", "c", { snapshot: true });
  left("a", "b");
  tell("c", { stream, consumed: 1 }, world());
  expect([me.place?.sector, watched()]).toEqual(["c", ["a", "b", "c"]]);
  await vi.advanceTimersByTimeAsync(2100);
  tell("c", { stream, consumed: 2 });
  expect(watched()).toEqual(["c"]);
});

test("an entity that control has passed from is still drawn", async () => {
  const { s, me, tell, sent } = await steer();
  const motion = new Motion(s.client);
  s.client.watch("b");
  tell("a", { stream: streamOf(sent()), consumed: 1 });
  tell("b", {}, world());
  tell("a", { status: "none", entity: 0 });
  expect([me.place?.sector, motion.bodies(Name).map(({ sector }) => sector)]).toEqual(["b", ["a", "b"]]);
});

test("a server that comes back with another tick gets inputs at that pace", async () => {
  const { s, watch, tell, sent } = await steer();
  watch.stop();
  await s.reconnect({ tickNanos: 100e6 });
  tell("a", {}, world());
  await vi.advanceTimersByTimeAsync(250);
  expect(numbers(sent())).toEqual([1, 2, 3]);
});
