// The Colyseus side of the replicate rows. It answers each line "workload size" with one round's
// "cost checksum". Run it in a folder that has node_modules/@colyseus/schema.
import { createInterface } from "node:readline";
import { Decoder, Encoder, StateView, schema, t } from "@colyseus/schema";

Encoder.BUFFER_SIZE = 64 << 20;
const Unit = schema({ x: t.float32(), y: t.float32(), z: t.float32(), health: t.uint16() }, "Unit");
const Open = schema({ units: t.map(Unit) }, "Open");
const Filtered = schema({ units: t.map(Unit).view() }, "Filtered");

/** @typedef {{ x: number, y: number, z: number, health: number }} Values */
/** @typedef {{ units: Map<string, Values> }} State */

/** @type {(state: State, count: number) => Values[]} */
function fill(state, count) {
  return Array.from({ length: count }, (_, i) => {
    const unit = new Unit({ x: i, y: 2 * i, z: 3, health: i % 1000 });
    state.units.set(String(i), unit);
    return unit;
  });
}

/** @type {(state: State) => number} */
function sum(state) {
  let total = 0;
  state.units.forEach((u) => (total += 4 * u.x + 8 * u.y + u.z + u.health));
  return total;
}

/** @type {(count: number) => () => [number, number]} */
function bytes(count) {
  const state = new Open(), mirror = new Open();
  const encoder = new Encoder(state), decoder = new Decoder(mirror), units = fill(state, count);
  decoder.decode(encoder.encodeAll());
  encoder.discardChanges();
  let round = 0;
  return () => {
    for (let i = round++ % 10; i < count; i += 10) {
      units[i].x += 0.25;
      units[i].y += 0.5;
    }
    const patch = encoder.encode();
    decoder.decode(patch);
    encoder.discardChanges();
    return [patch.length, sum(mirror)];
  };
}

/** @type {(count: number) => () => [number, number]} */
function fanout(count) {
  const state = new Filtered(), mirror = new Filtered();
  const encoder = new Encoder(state), decoder = new Decoder(mirror), units = fill(state, count);
  const views = Array.from({ length: 100 }, (_, player) => {
    const view = new StateView();
    for (let k = 0; k < count / 10; k++) view.add(units[((player * count) / 100 + k) % count]);
    return view;
  });
  /** @type {() => Uint8Array} Encodes every view, and returns a copy of the first one's bytes. */
  const encode = () => {
    const it = { offset: 0 };
    encoder.encode(it);
    const shared = it.offset;
    const patches = views.map((view, player) => {
      const patch = encoder.encodeView(view, shared, it);
      return player === 0 ? Uint8Array.from(patch) : patch;
    });
    encoder.discardChanges();
    return patches[0];
  };
  decoder.decode(encode());
  return () => {
    const start = process.hrtime.bigint();
    for (const unit of units) {
      unit.x += 0.25;
      unit.y += 0.5;
    }
    const patch = encode();
    const took = Number(process.hrtime.bigint() - start);
    decoder.decode(patch);
    return [took, sum(mirror)];
  };
}

/** @type {Map<string, () => [number, number]>} */
const rounds = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  const [name, size] = line.split(" ");
  if (!rounds.has(line)) rounds.set(line, (name === "replicate-bytes" ? bytes : fanout)(Number(size)));
  console.log(...rounds.get(line)());
}
