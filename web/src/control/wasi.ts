// The little of WASI that Go's runtime needs: clocks, random bytes and somewhere to print. There are no files, arguments or environment.

const success = 0;
const badFile = 8;
const unsupported = 52;
const realtimeClock = 0;
/** How many characters of what the module has printed are kept, to say why it has crashed. */
const maxOutput = 4000;

type HostFunction = (...parameters: never[]) => number;

/** Serves one instance of a Go module that was built for wasip1. */
export class Wasi {
  /** The driver sets it before the module's first call. */
  memory: WebAssembly.Memory | undefined;
  /** The start of what the module has printed since the last `flush`. */
  private output = "";

  /** Returns what a module imports. Any function that is not served fails with an error number. */
  imports(module: WebAssembly.Module): WebAssembly.Imports {
    const served = this.functions();
    const entries = WebAssembly.Module.imports(module).map(({ name }) => [name, served[name] ?? (() => unsupported)] as const);
    return { wasi_snapshot_preview1: Object.fromEntries(entries) };
  }

  /** Returns what the module has printed, and forgets it. */
  flush(): string {
    const { output } = this;
    this.output = "";
    return output.trimEnd();
  }

  /** The buffer is replaced whenever the memory grows. */
  private get view(): DataView<ArrayBuffer> {
    return new DataView(this.memory?.buffer ?? new ArrayBuffer(0));
  }

  /** An address of 2 GiB or more comes as a negative number. */
  private bytes(address: number, size: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.view.buffer, address >>> 0, size);
  }

  private functions(): Partial<Record<string, HostFunction>> {
    const none = (count: number, size: number) => {
      this.bytes(count, 4).fill(0);
      this.bytes(size, 4).fill(0);
      return success;
    };
    return {
      args_sizes_get: none,
      environ_sizes_get: none,
      // Go looks for open folders until it gets this error.
      fd_prestat_get: () => badFile,
      sched_yield: () => success,
      clock_time_get: (clock: number, _precision: bigint, time: number) => {
        // Go takes a monotonic time of zero for a broken clock.
        const milliseconds = clock === realtimeClock ? Date.now() : performance.now() + 1;
        this.view.setBigUint64(time >>> 0, BigInt(Math.round(milliseconds * 1e6)), true);
        return success;
      },
      random_get: (address: number, size: number) => {
        const most = 65_536; // of one call of getRandomValues
        for (let done = 0; done < size; done += most) crypto.getRandomValues(this.bytes(address + done, Math.min(most, size - done)));
        return success;
      },
      // A page cannot sleep, so a wait ends at once with no events.
      poll_oneoff: (_subscriptions: number, _events: number, _count: number, eventCount: number) => {
        this.bytes(eventCount, 4).fill(0);
        return success;
      },
      fd_write: (_file: number, vectors: number, count: number, written: number) => {
        let total = 0;
        for (let at = vectors >>> 0; at < (vectors >>> 0) + 8 * count; at += 8) {
          const piece = this.bytes(this.view.getUint32(at, true), this.view.getUint32(at + 4, true));
          if (this.output.length < maxOutput) this.output += new TextDecoder().decode(piece.subarray(0, maxOutput));
          total += piece.length;
        }
        this.view.setUint32(written >>> 0, total, true);
        return success;
      },
      proc_exit: (code: number) => {
        throw new Error(`the module has exited with status ${code}`);
      },
    };
  }
}
