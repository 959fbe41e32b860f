// A scripted server, for what a real one cannot be made to do on cue. It speaks in real bytes.
import { Client, command, component, event, input, relation, request, resource, type ClientOptions, type Descriptor, type Local as LocalValue } from "@orrery/client";
import { decodeCall, diff, encodeMessage, encodeSchema, fingerprint, indexOf, wireType } from "./wire.js";
import type { Call, Controlled, Edge, Frame, Kind, Manifest, Message, Outcome, Schema, Section, Welcome, WireType } from "./wire.js";
import { afterEach, beforeEach, vi } from "vitest";

export const struct = (fields: Record<string, Schema>): Schema => ({ kind: "struct", fields: Object.entries(fields).map(([name, schema]) => ({ name, schema })) });
const float: Schema = { kind: "float64" };
export const int: Schema = { kind: "int32" };
const vec = struct({ X: float, Y: float, Z: float });

export const manifest: WireType[] = [];

function define(kind: Kind, name: string, schema: Schema): [string, string] {
  const type = wireType(kind, name, encodeSchema(schema));
  manifest.push(type);
  return [name, type.fingerprint];
}

export const ChildOf = relation(...define("relation", "ChildOf", struct({})));
export const AttachedTo = relation(...define("relation", "transform.AttachedTo", struct({})));
export const Local = component<LocalValue>(...define("component", "transform.Local", struct({ Position: vec, Rotation: struct({ X: float, Y: float, Z: float, W: float }), Scale: vec })));
export const Name = component<string>(...define("component", "t.Name", { kind: "string" }));
export const Health = component<{ Now: number; Most: number }>(...define("component", "t.Health", struct({ Now: int, Most: int })));
export const Round = resource<number>(...define("resource", "t.Round", int));
export const Rolled = event<number>(...define("event", "t.Rolled", int));
export const Heal = command<{ By: number }>(...define("command", "t.Heal", struct({ By: int })));
const entity: Schema = { kind: "entity" };
export const Aim = command<{ At: readonly (number | null)[]; Shares: ReadonlyMap<number, number> }>(...define("command", "t.Aim", struct({
  At: { kind: "slice", element: { kind: "pointer", element: entity } }, Shares: { kind: "map", key: entity, element: int },
})));
export const Count = request<number, number>(...define("request", "t.Count", int), fingerprint("request", encodeSchema(int)));
export const Key: Descriptor<"key", string> = { kind: "key", name: "", fingerprint: define("key", "", { kind: "string" })[1] };
export const Push = input<number>(...define("input", "t.Push", int));

export const id = (index: number, generation = 0) => index * 2 ** 21 + generation;

export function at(x: number, angle = 0): LocalValue {
  return { Position: { X: x, Y: 0, Z: 0 }, Rotation: { X: 0, Y: 0, Z: Math.sin(angle / 2), W: Math.cos(angle / 2) }, Scale: { X: 1, Y: 1, Z: 1 } };
}

export function typeOf({ name }: Descriptor): WireType {
  const type = manifest.find((t) => t.name === name);
  if (!type) throw new Error(`there is no type ${name}`);
  return type;
}

/** Returns a section that gives an entity a value, or only the fields in which that differs from an old one. */
export function set<T>(entity: number, of: Descriptor<Kind, T>, value: T, old?: T): Section {
  return { type: typeOf(of), lost: [], edges: [], patches: [[indexOf(entity), diff(typeOf(of).layout, old, value)]] };
}

export function link(source: number, of: Descriptor, ...targets: number[]): Section {
  return { type: typeOf(of), lost: [], patches: [], edges: [[indexOf(source), targets.map((target): Edge => ({ target, value: {} }))]] };
}

export function lose(entity: number, of: Descriptor): Section {
  return { type: typeOf(of), lost: [indexOf(entity)], patches: [], edges: [] };
}

export const rolled = (number: number, value: number) => ({ number, type: typeOf(Rolled), value });

const emptyFrame: Frame = { kind: "frame", sector: "", snapshot: false, gap: false, tick: 0, time: 0, lastEvent: 0, events: [], moves: [], gone: [], born: [], sections: [] };

interface Line {
  readonly calls: Call[];
  onopen?: () => void;
  onmessage?: (message: { data: ArrayBuffer }) => void;
  onclose?: (close: { code: number; reason: string }) => void;
}

export function useFakeClock(): void {
  beforeEach(() => { vi.useFakeTimers(); });
  afterEach(() => { vi.useRealTimers(); });
}

export class Script {
  readonly lines: Line[] = [];
  readonly client: Client;
  private manifest: Manifest = manifest;

  constructor(options: Partial<ClientOptions> = {}) {
    const { lines } = this;
    class Socket implements Line {
      readonly calls: Call[] = [];
      constructor() { lines.push(this); }
      send(bytes: Uint8Array) { this.calls.push(decodeCall(bytes)); }
      close() { /* The client ignores a socket that it has closed. */ }
    }
    this.client = new Client({ url: "ws://127.0.0.1/ws", types: [Health, Heal], WebSocket: Socket, ...options });
  }

  static async open(options?: Partial<ClientOptions>): Promise<Script> {
    const script = new Script(options);
    await vi.advanceTimersByTimeAsync(0);
    script.welcome();
    script.take();
    return script;
  }

  welcome(rest: Partial<Welcome> = {}): void {
    this.manifest = rest.manifest ?? manifest;
    const surfaces = ["one", "stack", "per-entity"].map((layout) => ({ name: `t.${layout}`, layout }));
    this.lines.at(-1)?.onopen?.();
    this.send({ kind: "welcome", player: "ada", roles: [], tickNanos: 50e6, clockMicros: Date.now() * 1000, sectors: ["a", "b"], surfaces, manifest, ...rest });
  }

  send(message: Message | Uint8Array): void {
    this.lines.at(-1)?.onmessage?.({ data: new Uint8Array("kind" in message ? encodeMessage(message, this.manifest) : message).buffer });
  }

  frame(sector: string, rest: Partial<Frame>): void {
    this.send({ ...emptyFrame, sector, ...rest });
  }

  state(sector: string, rest: Partial<Controlled>, frame?: Partial<Frame>): void {
    const empty = { stepHash: 1, tick: 0, time: 0, stream: 0, consumed: 0, to: "", entity: 0, slack: 0, stopped: false, values: [], emitted: [], spawned: [] };
    this.send({ kind: "controlled", sector, status: "none", ...empty, ...rest, frame: frame && { ...emptyFrame, sector, ...frame } });
  }

  answer(call: Call | undefined, status: Outcome["status"], rest: Partial<Outcome> = {}): void {
    if (!call || !("id" in call)) throw new Error("there is no call to answer");
    this.send({ kind: call.kind === "command" ? "result" : "answer", id: call.id, status, reason: "", ...rest });
  }

  /** Returns what the client has sent on its last connection since this was last called. */
  take(): Call[] {
    return this.lines.at(-1)?.calls.splice(0) ?? [];
  }

  drop(code = 1006, reason = ""): void {
    this.lines.at(-1)?.onclose?.({ code, reason });
  }

  /** Breaks the connection, and returns what the client sends after its hello on the next. */
  async reconnect(rest?: Partial<Welcome>): Promise<Call[]> {
    const count = this.lines.length;
    this.drop();
    while (this.lines.length === count) await vi.advanceTimersToNextTimerAsync();
    this.welcome(rest);
    return this.take().slice(1);
  }
}
