import type { ClientOptions } from "@orrery/client";

/** Returns a function that runs actions in order, each after the delay that holds when it is given. */
function delayLine(delay: () => number): (action: () => void) => void {
  let last: Promise<unknown> = Promise.resolve();
  return (action) => {
    const wait = delay();
    const due = wait > 0 ? new Promise((resolve) => setTimeout(resolve, wait)) : undefined;
    last = Promise.all([last, due]).then(action).catch(reportError);
  };
}

/** Returns a WebSocket class that holds each message back for some milliseconds, in either direction. */
export function lagging(oneWay: () => number): ClientOptions["WebSocket"] {
  return class {
    onopen?: () => void;
    onmessage?: (event: MessageEvent) => void;
    onclose?: (event: CloseEvent) => void;
    private readonly socket: WebSocket;
    private readonly up = delayLine(oneWay);

    constructor(url: string, protocol: string) {
      const down = delayLine(oneWay);
      this.socket = new WebSocket(url, protocol);
      this.socket.binaryType = "arraybuffer";
      this.socket.onopen = () => this.onopen?.();
      this.socket.onmessage = (event) => down(() => this.onmessage?.(event));
      this.socket.onclose = (event) => down(() => this.onclose?.(event));
    }

    send(bytes: Uint8Array<ArrayBuffer>) {
      this.up(() => this.socket.send(bytes));
    }

    close() {
      this.socket.close();
    }
  };
}
