// These tests have twins in internal/replication/view/tracker_test.go.
import { expect, test } from "vitest";
import { Tracker } from "../src/view/tracker.js";
import { id } from "./script.js";
import type { Frame } from "./wire.js";

const hero = id(1), hat = id(2), troll = id(3);
const switchAfter = 750;

function frameOf(sector: string, snapshot: boolean, born: number[]): Frame {
  return { kind: "frame", sector, snapshot, gap: false, tick: 0, time: 0, lastEvent: 0, events: [], moves: [], gone: [], born, sections: [] };
}

/** Has a tracker of the cells a and b. The avatar, its hat and a troll are in a. */
class Rig {
  readonly tracker = new Tracker();
  private now = 0;
  private readonly places = new Map<number, string>();

  constructor() {
    this.snapshot("a", hero, [hero, hat, troll]);
    this.snapshot("b", 0, []);
  }

  /** Returns the sector of each entity in the view, as one letter, in order. */
  shown(): string {
    return [...this.places.values()].sort().join("");
  }

  pass(milliseconds: number): void {
    this.now += milliseconds;
    for (const change of this.tracker.settle(this.now)) this.places.set(change.id, change.to?.sector ?? "");
  }

  snapshot(sector: string, avatar: number, born: number[]): void {
    const outlook = { isCell: true, period: [0, 0, 0] as [number, number, number], avatar, needs: [], neighbours: [], arrivals: [] };
    this.tracker.apply(this.now, { sector, outlook, frame: frameOf(sector, true, born), gone: [], roots: new Map() });
    this.pass(0);
  }

  /** Has a tree leave a. */
  depart(root: number, ...members: number[]): void {
    const gone = [root, ...members];
    this.tracker.apply(this.now, { sector: "a", outlook: undefined, frame: frameOf("a", false, []), gone, roots: new Map(gone.map((e) => [e, root])) });
    this.pass(0);
  }
}

test("a tree that left before a break goes at the switch", () => {
  const rig = new Rig();
  rig.depart(troll);
  rig.tracker.interruptAll();
  rig.snapshot("a", hero, [hero, hat]);
  rig.snapshot("b", 0, [troll]);
  expect(rig.shown()).toBe("aaa");
  rig.pass(switchAfter);
  expect(rig.shown()).toBe("aab");
});

test.each([0, 4000])("the avatar outlasts the switch, and its tree is not doubled when it shows after %i ms", (late) => {
  const rig = new Rig();
  rig.depart(hero, hat);
  rig.tracker.interruptAll();
  rig.snapshot("a", 0, [troll]);
  rig.pass(late);
  expect(rig.shown()).toBe("aaa");
  rig.snapshot("b", hero, [hero, hat]);
  rig.pass(switchAfter);
  expect(rig.shown()).toBe("abb");
});

test("the switch does not wait for a dropped sector", () => {
  const rig = new Rig();
  rig.tracker.interruptAll();
  rig.snapshot("a", hero, [hero, hat, troll, id(4)]);
  rig.tracker.drop(0, "b");
  rig.pass(0);
  expect(rig.shown()).toBe("aaa");
  rig.pass(switchAfter);
  expect(rig.shown()).toBe("aaaa");
});
