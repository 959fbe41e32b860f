import { ProtocolError, Reader, Writer } from "./bytes.js";
import { readFrame, writeFrame, type Frame } from "./frame.js";
import type { Manifest, WireType } from "./manifest.js";
import { decodeValue, encodeValue, type Entity } from "./value.js";

const statuses = ["none", "here", "left"] as const;
/** The first byte of a frame message. */
const frameByte = 2;

/** How far a sector has got with a player's inputs and, if anything else has changed, the frame of the same moment. */
export interface Controlled {
  readonly kind: "controlled";
  readonly sector: string;
  /** Whether the player controls nothing in the sector, an entity that is there, or one that has left for `to`. */
  readonly status: (typeof statuses)[number];
  /** Is the same for two builds of a game that predict alike. */
  readonly stepHash: number;
  readonly tick: number;
  /** In microseconds. */
  readonly time: number;
  /** The entity's stream, or 0, and the number of that stream's last input that is used up. */
  readonly stream: number;
  readonly consumed: number;
  readonly to: string;
  readonly entity: Entity;
  /** The fewest inputs that were still waiting after any tick since the last state, or -n after a wait of n ticks. */
  readonly slack: number;
  /** The entity has waited too long for an input, and gets the zero one each tick. */
  readonly stopped: boolean;
  /** The exact value of each predicted type that the entity has. */
  readonly values: readonly { readonly type: WireType; readonly value: unknown }[];
  /** The frame's events, by position, that the stream's steps have emitted. */
  readonly emitted: readonly { readonly input: number; readonly position: number }[];
  readonly spawned: readonly { readonly input: number; readonly entity: Entity }[];
  readonly frame?: Frame;
}

function readExactValue(r: Reader, manifest: Manifest): Controlled["values"][number] {
  const position = r.uvarint();
  const type = manifest[position];
  if (type?.kind !== "component") throw new ProtocolError(`type ${position} is no component`);
  return { type, value: decodeValue(type.schema, r.bytes()) };
}

function readState(r: Reader, sector: string, manifest: Manifest): Controlled {
  const code = r.byte();
  const status = statuses[code];
  if (!status) throw new ProtocolError(`${code} is no status of control`);
  const state: Controlled = {
    kind: "controlled", sector, status, stepHash: r.uvarint(), tick: r.uvarint(), time: r.uvarint(),
    stream: r.uvarint(), consumed: r.uvarint(), to: r.string(), entity: r.uvarint(), slack: r.varint(), stopped: r.bool(),
    values: r.list(() => readExactValue(r, manifest)),
    emitted: r.list(() => ({ input: r.uvarint(), position: r.uvarint() })),
    spawned: r.list(() => ({ input: r.uvarint(), entity: r.uvarint() })),
  };
  r.end();
  if ((status === "left") !== (state.to !== "") || (status === "here") !== (state.entity !== 0)) {
    throw new ProtocolError(`a state has the status ${status}, the sector "${state.to}" and the entity ${state.entity}`);
  }
  return state;
}

export function readControlled(r: Reader, manifest: Manifest): Controlled {
  const sector = r.string();
  const state = readState(new Reader(r.bytes()), sector, manifest);
  const hasFrame = r.left > 0;
  if (hasFrame && r.byte() !== frameByte) throw new ProtocolError("a state is followed by what is no frame");
  const frame = hasFrame ? readFrame(r, manifest) : undefined;
  if (frame && frame.sector !== sector) throw new ProtocolError(`a state of "${sector}" has a frame of "${frame.sector}"`);
  if (state.emitted.some(({ position }) => !frame?.events[position])) throw new ProtocolError("a state names an event that its frame lacks");
  return frame ? { ...state, frame } : state;
}

export function writeControlled(w: Writer, m: Controlled, manifest: Manifest): Writer {
  const state = new Writer().byte(statuses.indexOf(m.status)).uvarint(m.stepHash).uvarint(m.tick).uvarint(m.time);
  state.uvarint(m.stream).uvarint(m.consumed).string(m.to).uvarint(m.entity).varint(m.slack).bool(m.stopped);
  state.list(m.values, ({ type, value }) => state.uvarint(manifest.indexOf(type)).bytes(encodeValue(type.schema, value, type.name)));
  state.list(m.emitted, ({ input, position }) => state.uvarint(input).uvarint(position));
  state.list(m.spawned, ({ input, entity }) => state.uvarint(input).uvarint(entity));
  w.string(m.sector).bytes(state.finish());
  return m.frame ? writeFrame(w.byte(frameByte), m.frame, manifest) : w;
}
