// The other side of these calls, and their bytes, are in the Go package web/internal/bridge.
import type { Local } from "../geom.js";
import { Reader, Writer } from "../wire/bytes.js";
import type { Input } from "./pilot.js";
import type { Encoded, PredictedBody, Predictor, Progress } from "./predictor.js";
import { Wasi } from "./wasi.js";

const calls = ["welcome", "receive", "forget", "reconcile", "stop", "step", "bodies", "pose"] as const;
/** Rises whenever the calls' bytes change. */
const version = 1;

/** Answers a call's bytes with those of its reply, which are valid until the next call. */
export type Exchange = (call: Uint8Array) => Uint8Array;

interface Exports {
  readonly memory: WebAssembly.Memory;
  readonly _initialize: () => void;
  readonly orrery_version?: () => number;
  /** Returns the address of a buffer of at least that size, which holds a call and then its reply. */
  readonly orrery_buffer: (size: number) => number;
  /** Returns the size of the reply. */
  readonly orrery_call: (size: number) => number;
}

async function compile(source: string | URL | Uint8Array): Promise<WebAssembly.Module> {
  if (typeof source !== "string" && "byteLength" in source) return WebAssembly.compile(new Uint8Array(source));
  const response = await fetch(source);
  if (!response.ok) throw new Error(`${String(source)} gives the status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

/** Starts an instance of what `web.BuildPredictor` has built. What it prints goes to the console or, if it crashes, into the error. */
export async function instantiate(source: string | URL | Uint8Array): Promise<Exchange> {
  const module = await compile(source);
  const wasi = new Wasi();
  const exports = (await WebAssembly.instantiate(module, wasi.imports(module))).exports as unknown as Exports;
  const { memory, orrery_buffer: buffer } = exports;
  wasi.memory = memory;
  const guarded = <T>(action: () => T): T => {
    try {
      return action();
    } catch (error) {
      throw new Error(`${String(error)}\n${wasi.flush()}`.trimEnd(), { cause: error });
    } finally {
      const printed = wasi.flush();
      if (printed) console.warn(`orrery: the predictor says: ${printed}`);
    }
  };
  if (exports.orrery_version) guarded(exports._initialize);
  if (exports.orrery_version?.() !== version) throw new Error("the module was not built by web.BuildPredictor of this version of Orrery");
  return (call) => guarded(() => {
    const callAt = buffer(call.length) >>> 0;
    new Uint8Array(memory.buffer).set(call, callAt);
    const size = exports.orrery_call(call.length);
    const replyAt = buffer(size) >>> 0;
    return new Uint8Array(memory.buffer, replyAt, size);
  });
}

const readEncoded = (r: Reader): Encoded => ({ type: r.uvarint(), value: r.bytes().slice() });

function readProgress(r: Reader): Progress {
  return { effects: r.list(() => readEncoded(r)), corrections: r.uvarint(), last: { type: r.string(), field: r.string() } };
}

/** The predictor that runs the game's Go code. */
export class ModulePredictor implements Predictor {
  constructor(private readonly exchange: Exchange) {}

  private call(name: (typeof calls)[number], write?: (w: Writer) => unknown): Reader {
    const w = new Writer().byte(calls.indexOf(name) + 1);
    write?.(w);
    const r = new Reader(this.exchange(w.finish()));
    const failure = r.string();
    if (failure) throw new Error(failure);
    return r;
  }

  welcome(message: Uint8Array): readonly number[] | string {
    const r = this.call("welcome", (w) => w.bytes(message));
    return r.string() || r.list(() => r.uvarint());
  }

  receive(now: number, message: Uint8Array): number[] {
    const r = this.call("receive", (w) => w.float(8, now).bytes(message));
    return r.list(() => r.uvarint());
  }

  forget(sector: string): void {
    this.call("forget", (w) => w.string(sector));
  }

  reconcile(now: number, sector: string, stream: number, enabled: boolean, teleport: number): Progress {
    return readProgress(this.call("reconcile", (w) => w.float(8, now).string(sector).uvarint(stream).bool(enabled).float(8, teleport)));
  }

  stop(): void {
    this.call("stop");
  }

  step(type: number, { number, value, at, until }: Input, seen: number): Progress {
    return readProgress(this.call("step", (w) => w.uvarint(type).uvarint(number).bytes(value).float(8, seen).float(8, at).float(8, until)));
  }

  bodies(): PredictedBody[] {
    const r = this.call("bodies");
    return r.list(() => ({
      serial: r.uvarint(), sector: r.string(), entity: r.uvarint(), gone: r.bool(),
      values: r.list(() => readEncoded(r)), lacks: r.list(() => r.uvarint()),
    }));
  }

  pose(serial: number, now: number): Local | undefined {
    const r = this.call("pose", (w) => w.uvarint(serial).float(8, now));
    const vector = () => ({ X: r.float(8), Y: r.float(8), Z: r.float(8) });
    return r.bool() ? { Position: vector(), Rotation: { ...vector(), W: r.float(8) }, Scale: vector() } : undefined;
  }
}
