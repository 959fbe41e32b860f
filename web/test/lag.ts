import type { ClientOptions } from "@orrery/client";

type SocketClass = NonNullable<ClientOptions["WebSocket"]>;

/** Returns a class for the option `WebSocket` that holds each message back, in either direction, and keeps their order. */
export function lagging(Socket: SocketClass, oneWay: () => number): SocketClass {
  const line = () => {
    let last = Promise.resolve();
    return (action: () => void) => {
      const delay = new Promise((resolve) => setTimeout(resolve, oneWay()));
      last = Promise.all([last, delay]).then(action);
    };
  };
  return class {
    onopen?: () => void;
    onmessage?: (event: MessageEvent) => void;
    onclose?: (event: CloseEvent) => void;
    private readonly socket: WebSocket;
    private readonly up = line();

    constructor(url: string, protocol: string) {
      const down = line();
      this.socket = new Socket(url, protocol) as WebSocket;
      this.socket.binaryType = "arraybuffer";
      this.socket.onerror = () => undefined;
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
