import { readFileSync } from "node:fs";
import { Motion, component, relation, translation } from "@orrery/client";
import { expect, test, vi } from "vitest";
import { Aim, Local, Name, Script, at, id, manifest, set, typeOf, useFakeClock } from "./script.js";
import { ProtocolError, decodeMessage, decodeValue, encodeMessage, type Frame, type Message, type Welcome } from "./wire.js";

useFakeClock();

interface Moment {
  connection?: "broken" | "open";
  messages?: string[];
  view: string;
  watched: string;
}

// internal/replication/view has made the trace from real sectors, and replays it too.
const trace = JSON.parse(readFileSync(new URL("../../internal/replication/view/testdata/trace.json", import.meta.url), "utf8")) as { welcome: string; moments: Moment[] };
const bytesOf = (hex: string) => new Uint8Array(Buffer.from(hex, "hex"));
const Body = component<{ N: number }>("land.Body", "");
const Part = component<{ N: number; Whole: number }>("land.Part", "");
const ChildOf = relation("ChildOf", "");

test("a view has the same entities and watches as the Go client's at each moment of a trace", async () => {
  const script = new Script({ types: [] });
  const { client } = script;
  const view = client.view();
  const motion = new Motion(client);
  await vi.advanceTimersByTimeAsync(0);
  const welcome = decodeMessage(bytesOf(trace.welcome)) as Welcome;
  script.welcome(welcome);
  const entered = new Set<number>();
  view.observeQuery([Body], { enter: (entity) => entered.add(entity), exit: (entity) => entered.delete(entity) });
  let expected = { view: "", watched: "" };
  let calm = 0;
  let last = new Map<number, number[]>();
  for (const [position, moment] of trace.moments.entries()) {
    await vi.advanceTimersByTimeAsync(50);
    if (moment.connection === "broken") script.drop();
    if (moment.connection === "open") script.welcome(welcome);
    for (const message of moment.messages ?? []) script.send(bytesOf(message));
    if (moment.view !== "") expected = { view: moment.view, watched: moment.watched };
    const rows = view.entities().sort((a, b) => a - b).map((e) => [e, (view.get(e, Body) ?? view.get(e, Part))?.N, view.target(e, ChildOf), view.get(e, Part)?.Whole ?? 0, view.place(e)?.sector]);
    const watched = `[${client.mirrors().map((mirror) => mirror.sector).sort().join(" ")}]`;
    expect({ view: [view.avatar, ...rows].join(" "), watched }, `moment ${position}`).toEqual(expected);
    expect([...entered].sort()).toEqual(view.select({ with: [Body] }).sort());

    // Each body is drawn once, and without a jump as seen from the avatar.
    calm = view.status === "live" ? calm + 1 : 0;
    const own = motion.pose(view.avatar);
    const bodies = motion.bodies(Body);
    const drawn = new Map(bodies.map(({ id, pose }) => [id, (["X", "Y"] as const).map((axis) => translation(pose)[axis] - translation(own ?? pose)[axis])]));
    expect(bodies.map((body) => body.id).sort(), `moment ${position}`).toEqual([...entered].sort());
    if (calm > 20) {
      for (const [id, [x = 0, y = 0]] of drawn) expect(Math.hypot(x - (last.get(id)?.[0] ?? x), y - (last.get(id)?.[1] ?? y)), `moment ${position}`).toBeLessThan(15);
    }
    last = drawn;
  }
  expect(client.state.status).toBe("open");
});

test("an outlook has the bytes that Go writes, and a damaged one gives only a ProtocolError", () => {
  const types = (decodeMessage(bytesOf(trace.welcome)) as Welcome).manifest;
  const messages = trace.moments.flatMap((moment) => moment.messages ?? []).filter((hex) => /^0[cd]/.test(hex)).map(bytesOf);
  let refused = 0;
  for (const bytes of messages.slice(0, 30)) {
    expect(encodeMessage(decodeMessage(bytes, types), types)).toEqual(bytes);
    for (let n = 1; n < Math.min(bytes.length, 100); n++) {
      try {
        decodeMessage(bytes.map((old, i) => (i === n ? 255 : old)), types);
      } catch (error) {
        if (!(error instanceof ProtocolError)) throw error;
        refused++;
      }
    }
  }
  expect(refused).toBeGreaterThan(100);
});

type Sent = ReturnType<Script["take"]>[number] | undefined;
type Outlook = (Message & { kind: "followed" })["outlook"];

function tell(script: Script, sector: string, outlook: Partial<Outlook>, frame: Partial<Frame>): void {
  const rest = encodeMessage({ kind: "frame", sector, snapshot: true, gap: false, tick: 0, time: 0, lastEvent: 0, events: [], moves: [], gone: [], born: [], sections: [], ...frame }, manifest);
  script.send({ kind: "followed", sector, rest, outlook: { isCell: true, period: [0, 0, 0], avatar: 0, needs: [], neighbours: [], arrivals: [], ...outlook } });
}

test("commands go to the avatar, and an instance takes the place of the map", async () => {
  const script = await Script.open();
  const view = script.client.view();
  const early = view.command(Aim, { At: [], Shares: new Map() });
  const answer = (sent: Sent, status: "applied" | "moved", reason = "") => { script.send({ kind: "result", id: sent && "id" in sent ? sent.id : 0, status, reason }); };
  const named = (sent: Sent) => sent && "value" in sent && decodeValue(typeOf(Aim).schema, sent.value);
  script.send({ kind: "avatar", sector: "a", key: "avatar/ada" });
  const ghosts = 2 ** 50;
  tell(script, "a", { avatar: id(1), needs: ["a", "b"], neighbours: [{ sector: "b", entity: ghosts }] }, { born: [id(1)], sections: [set(id(1), Name, "Ada"), set(id(1), Local, at(1))] });
  tell(script, "b", {}, { born: [id(1)], sections: [set(id(1), Name, "troll")] });
  const { avatar } = view;
  const troll = view.find({ sector: "b", entity: id(1) });
  const first = script.take();
  expect(first.map((call) => call.kind)).toEqual(["follow", "watch", "watch", "command"]);
  answer(first[3], "applied");
  await early;

  const atTroll = expect(view.command(Aim, { At: [avatar, troll], Shares: new Map() })).rejects.toMatchObject({ status: "moved", reason: "cave" });
  const atSelf = view.command(Aim, { At: [avatar], Shares: new Map() });
  await expect(view.command(Aim, { At: [id(9)], Shares: new Map() })).rejects.toThrow(TypeError);
  const [call, second] = script.take();
  expect(call).toMatchObject({ kind: "command", sector: "a", key: "avatar/ada" });
  expect(named(call)).toMatchObject({ At: [id(1), ghosts + id(1)] });
  answer(call, "moved", "cave");
  answer(second, "moved", "cave");

  tell(script, "a", { needs: ["cave"] }, { snapshot: false, moves: [{ kind: "left", entity: id(1), other: "cave", there: 0 }], gone: [1] });
  await vi.advanceTimersByTimeAsync(500);
  expect(view.query([Name]).sort()).toEqual([[avatar, "Ada"], [troll, "troll"]].sort());
  const arrivals = [{ entity: id(4), former: [{ sector: "a", entity: id(1) }] }];
  tell(script, "cave", { isCell: false, avatar: id(4), needs: ["cave"], arrivals }, { born: [id(4)], sections: [set(id(4), Name, "Ada")] });
  script.send({ kind: "avatar", sector: "cave", key: "avatar/ada" });
  expect([view.avatar, view.query([Name]), view.place(avatar)]).toEqual([avatar, [[avatar, "Ada"]], { sector: "cave", entity: id(4) }]);

  // Of the two commands that have missed the avatar, one names what the cave cannot know.
  await atTroll;
  const again = script.take().filter((sent) => sent.kind === "command");
  expect([again, named(again[0])]).toMatchObject([[{ sector: "cave" }], { At: [id(4)] }]);
  answer(again[0], "applied");
  await atSelf;
  await vi.advanceTimersByTimeAsync(2100);
  expect(script.client.mirrors().map((mirror) => mirror.sector)).toEqual(["cave"]);
});
