// trace_test.go in the Go package internal/replication/pilot writes the trace, and says what a line has.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Pilot } from "../src/control/pilot.js";

const trace = readFileSync(join(import.meta.dirname, "../../internal/replication/pilot/testdata/trace.txt"), "utf8");

function call(pilot: Pilot, now: number, [name, sector = "", status, to = "", stream, consumed, slack, stopped]: string[]): void {
  if (name === "break") pilot.interrupt();
  else if (name === "forget") pilot.forget(now, sector);
  else if (name === "departed") pilot.departed(now, sector);
  else if (name === "hurry") pilot.hurry(now);
  else pilot.observe(now, {
    kind: "controlled", sector, status: (["none", "here", "left"] as const)[Number(status)] ?? "none", to, entity: 1,
    stream: Number(stream), consumed: Number(consumed), slack: Number(slack), stopped: stopped === "true",
    stepHash: 0, tick: 0, time: 0, values: [], emitted: [], spawned: [], frame: undefined,
  });
}

test("the pilot does what the Go client's does", () => {
  const random = vi.spyOn(Math, "random").mockReturnValue(0);
  onTestFinished(() => random.mockRestore());
  const pilot = new Pilot(50);
  for (const line of trace.trim().split("\n")) {
    const [[time, ...words] = [], wanted = []] = line.split(" > ").map((half) => half.split(" "));
    const now = Number(time);
    call(pilot, now, words);
    while (pilot.due(now)) pilot.add(now, now, new Uint8Array());
    const unsent = pilot.take();
    const sent = unsent[0] ? `${pilot.stream}/${unsent[0].number}+${unsent.length}` : "-";
    const status = ["searching", "active", "yielded"].indexOf(pilot.status);
    const next = wanted.pop();
    expect([status, pilot.home?.sector ?? "-", pilot.bound || "-", pilot.pending.length, sent].map(String), line).toEqual(wanted);
    expect(pilot.nextDue, line).toBeCloseTo(next === "-" ? Infinity : Number(next), 1);
  }
});
