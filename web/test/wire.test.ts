import { ProtocolError, Reader, Writer, decodeMessage, decodeSchema, decodeValue, encodeMessage, encodeSchema, encodeValue, readPatch, writePatch } from "./wire.js";
import type { Message, Schema } from "./wire.js";
import { expect, test } from "vitest";
import { ChildOf, Local, at, id, int, link, manifest, rolled, set, struct } from "./script.js";

const messages: Message[] = [
  { kind: "welcome", player: "ada", roles: ["gm"], tickNanos: 5e7, clockMicros: 1798e12, sectors: ["a"], surfaces: [{ name: "s", layout: "one" }], manifest },
  {
    kind: "frame", sector: "\ufeffå", snapshot: true, gap: true, tick: 2 ** 53 - 1, time: 1, lastEvent: 2, events: [rolled(2, -6)],
    moves: [{ kind: "arrived", entity: id(1), other: "b", there: 2 ** 53 - 1 }], gone: [3, 9], born: [id(1), 2 ** 53 - 1],
    sections: [set(id(1), Local, at(2), at(1)), link(id(1), ChildOf, id(4))],
  },
  { kind: "result", id: 7, status: "moved", reason: "b" },
  { kind: "answer", id: 8, status: "applied", reason: "", payload: { schema: encodeSchema(int), value: encodeValue(int, 1) } },
  { kind: "unwatched", sector: "a", again: true, reason: "why" },
  { kind: "heartbeat" },
  { kind: "roles", roles: [] },
];

test.each(messages)("a $kind survives its bytes, and damage gives only a ProtocolError", (message) => {
  const bytes = encodeMessage(message, manifest);
  expect(decodeMessage(bytes, manifest)).toEqual(message);
  for (let n = 0; n < bytes.length; n++) {
    for (const damaged of [bytes.slice(0, n), ...[0, 23, 255].map((byte) => bytes.map((old, i) => (i === n ? byte : old)))]) {
      try {
        decodeMessage(damaged, manifest);
      } catch (error) {
        expect(error).toBeInstanceOf(ProtocolError);
      }
    }
  }
});

test("a schema may lead back to itself only through a reference", () => {
  expect(() => decodeSchema(new Uint8Array([1, 19, 1, 0]))).toThrow("nest more than 32");
  expect(decodeValue(decodeSchema(new Uint8Array([1, 20, 0])), new Uint8Array([2, 1]))).toEqual([[]]);
});

test.each<[Schema, number[]]>([
  [{ kind: "slice", element: int }, [0]],
  [{ kind: "slice", element: int }, [1]],
  [{ kind: "map", key: int, element: int }, [0]],
  [struct({ ["__proto__"]: { kind: "int8" }, Empty: struct({}) }), [255, 0]],
  [struct({}), []],
])("value %# is written as it was read", (schema, bytes) => {
  expect([...encodeValue(schema, decodeValue(schema, new Uint8Array(bytes)))]).toEqual(bytes);
});

test.each([[-0.8, [10], -0.75], [0.125, [0], 0], [Infinity, [1, 0, 0, 0, 0, 0, 0, 0xf0, 0x7f], Infinity]])("%f is quantised", (value, bytes, read) => {
  const leaves = [{ schema: { kind: "float64" } as const, step: 0.25 }];
  const w = new Writer();
  writePatch(w, leaves, [value]);
  expect([...w.finish()]).toEqual([1, ...bytes]);
  expect(readPatch(new Reader(w.finish()), leaves)).toEqual([read]);
});
