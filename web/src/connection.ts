import { randomSecret } from "./guest.js";
import { Listeners } from "./listeners.js";
import { ProtocolError } from "./wire/bytes.js";
import { encodeCall, type Call } from "./wire/call.js";
import type { Manifest } from "./wire/manifest.js";
import { decodeMessage, subprotocol, type Message, type Part } from "./wire/message.js";

/** The last five are final. `outdated` asks for a reload, and `closed` follows a call of `close`. */
export type ConnectionStatus = "connecting" | "open" | "reconnecting" | "outdated" | "unauthorized" | "removed" | "protocol" | "closed";

export interface ConnectionState {
  readonly status: ConnectionStatus;
  /** Why the last connection failed or ended, or empty. It may be the server's text. */
  readonly reason: string;
}

/** The client's waits, in milliseconds. */
export interface Timing {
  /** The first pause before anything is tried again. It doubles up to `maxBackoff`, and a random share of up to half is taken off. */
  readonly minBackoff: number;
  readonly maxBackoff: number;
  /** How long the server has to send its welcome. */
  readonly handshake: number;
  /** How long the server may be silent before the connection counts as broken. A sound one is heard every second. */
  readonly silence: number;
}

const defaultTiming: Timing = { minBackoff: 100, maxBackoff: 10_000, handshake: 10_000, silence: 5_000 };

/** Returns the pause before an attempt, counting from 0. */
export function backoff({ minBackoff, maxBackoff }: Timing, attempt: number): number {
  return Math.min(maxBackoff, minBackoff * 2 ** attempt) * (1 - Math.random() / 2);
}

export interface ConnectionOptions {
  /** A ws: or http: address. In a page it may be relative, as in "/ws". */
  readonly url: string | URL;
  /** A function is called for each connection, and again before a token expires. If it fails, so does that attempt. */
  readonly token?: string | (() => string | Promise<string>);
  readonly timing?: Partial<Timing>;
  /**
   * Stands in for the global WebSocket, which Node 20 lacks. The class of the package `ws` will do, and so will a wrapper
   * that adds lag: the client only sets `binaryType`, `onopen`, `onmessage`, `onerror` and `onclose`, and calls `send` and `close`.
   */
  readonly WebSocket?: new (url: string, protocol: string) => unknown;
}

const fatalCodes: Partial<Record<number, ConnectionState>> = {
  4000: { status: "outdated", reason: "the server speaks another version of the protocol" },
  4001: { status: "unauthorized", reason: "not authenticated" },
  4002: { status: "removed", reason: "" },
  4003: { status: "protocol", reason: "the server could not read a message" },
};

/** Keeps a socket open, and hands on what it decodes. The receiver calls `opened` once it accepts the welcome. */
export class Connection {
  state: ConnectionState = { status: "connecting", reason: "" };
  manifest: Manifest = [];
  /** The message that brought the manifest. */
  welcome: Uint8Array = new Uint8Array();
  readonly changes = new Listeners<ConnectionState>();
  readonly timing: Timing;

  private readonly dial: () => WebSocket;
  /** The URL without its query, which may hold a secret. */
  private readonly address: string;
  private socket: WebSocket | undefined;
  /** Is the watchdog while there is a socket, and the back-off otherwise. */
  private timer: ReturnType<typeof setTimeout> | undefined;
  /** Rises whenever an attempt is given up, so that its callbacks know to do nothing. */
  private epoch = 0;
  private failures = 0;
  private openedAt = Infinity;
  /** Makes a guest with no token the same player on each connection. */
  private readonly secret = randomSecret();
  /** When the server says that this client first logged in, or 0. */
  private since = 0;
  /** What has come of a message that is sent in parts. */
  private pieces: Uint8Array[] = [];

  constructor(private readonly options: ConnectionOptions, private readonly receive: (message: Message, bytes: Uint8Array) => void) {
    this.timing = { ...defaultTiming, ...options.timing };
    const url = new URL(options.url, typeof location === "undefined" ? undefined : location.href).href.replace(/^http/, "ws").replace(/#.*/, "");
    if (!/^wss?:/.test(url)) throw new TypeError(`orrery: ${url} is no WebSocket address`);
    const Socket = options.WebSocket ?? (typeof WebSocket === "undefined" ? undefined : WebSocket);
    if (!Socket) throw new TypeError("orrery: there is no global WebSocket; give one in the options");
    this.address = url.replace(/\?.*/, "");
    this.dial = () => new Socket(url, subprotocol) as WebSocket;
    void this.connect();
  }

  get ended(): boolean {
    return !["connecting", "open", "reconnecting"].includes(this.state.status);
  }

  /** Drops the message unless the connection is open. */
  send(call: Call): void {
    if (this.state.status === "open") this.socket?.send(encodeCall(call));
  }

  opened(): void {
    this.openedAt = performance.now();
    this.setState({ status: "open", reason: "" });
  }

  /** Ends the connection for good. */
  stop(state: ConnectionState): void {
    if (this.ended) return;
    this.disconnect();
    this.setState(state);
  }

  private async connect(): Promise<void> {
    const epoch = this.epoch;
    const current = () => epoch === this.epoch;
    this.after(this.timing.handshake, () => { this.retry("the server did not answer"); });
    try {
      const { token: source = "" } = this.options;
      const token = await (typeof source === "string" ? source : source());
      if (!current()) return;
      const socket = (this.socket = this.dial());
      socket.binaryType = "arraybuffer";
      socket.onopen = () => { if (current()) socket.send(encodeCall({ kind: "hello", token, client: this.secret, since: this.since })); };
      socket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) => { if (current()) this.read(data); };
      socket.onerror = () => undefined; // A close follows. Under Node an error with no handler is thrown.
      socket.onclose = ({ code, reason }) => { if (current()) this.closed(code, reason); };
    } catch (error) {
      if (current()) this.retry(error instanceof Error ? error.message : String(error));
    }
  }

  private read(data: ArrayBuffer | string): void {
    try {
      if (typeof data === "string") throw new ProtocolError("a message is text");
      const [message, bytes] = this.assemble(new Uint8Array(data));
      const open = this.state.status === "open";
      if (!open && message?.kind === "heartbeat") return;
      this.resetWatchdog();
      if (!message) return;
      if (open === (message.kind === "welcome")) throw new ProtocolError("the welcome must come first, and once");
      if (message.kind === "welcome") {
        this.manifest = message.manifest;
        this.welcome = bytes;
      }
      if (message.kind === "login") this.since ||= message.since;
      if (message.kind === "expiring") void this.renew();
      this.receive(message, bytes);
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      this.stop({ status: "protocol", reason: `cannot read the server's message: ${error.message}` });
    }
  }

  /** Returns a whole message and its bytes, or no message while parts of it are to come. */
  private assemble(received: Uint8Array): [message: Exclude<Message, Part> | undefined, bytes: Uint8Array] {
    const message = decodeMessage(received, this.manifest);
    if (message.kind !== "part") {
      if (this.pieces.length > 0) throw new ProtocolError("a message comes between the parts of another");
      return [message, received];
    }
    this.pieces.push(message.piece);
    if (!message.last) return [undefined, received];
    const bytes = new Uint8Array(this.pieces.reduce((size, piece) => size + piece.length, 0));
    let offset = 0;
    for (const piece of this.pieces.splice(0)) {
      bytes.set(piece, offset);
      offset += piece.length;
    }
    const whole = decodeMessage(bytes, this.manifest);
    if (whole.kind === "part") throw new ProtocolError("a part holds another");
    return [whole, bytes];
  }

  /**
   * Sets the watchdog. It waits in two steps: when a page that was frozen or busy runs again, an overdue timer may
   * fire ahead of the messages that have come meanwhile, and the second step gives them their turn.
   */
  private resetWatchdog(): void {
    const grace = this.timing.silence / 5;
    this.after(this.timing.silence - grace, () => {
      this.after(grace, () => { this.retry("the server has gone silent"); });
    });
  }

  /** Sends a fresh token. The server says when, as a hidden tab's timers may be a minute late. */
  private async renew(): Promise<void> {
    const { epoch, options: { token: source } } = this;
    if (typeof source !== "function") return;
    try {
      const token = await source();
      if (epoch === this.epoch) this.send({ kind: "renew", token });
    } catch {
      // The server asks again, and the token that it has holds until it expires.
    }
  }

  private closed(code: number, reason: string): void {
    const fatal = fatalCodes[code];
    if (fatal) this.stop({ status: fatal.status, reason: reason || fatal.reason });
    else this.retry(reason || (this.state.status === "open" ? "the connection broke" : `cannot connect to ${this.address}`));
  }

  private retry(reason: string): void {
    // A server that welcomes and then drops at once is backed off from like one that is down.
    if (performance.now() - this.openedAt > this.timing.maxBackoff) this.failures = 0;
    this.openedAt = Infinity;
    this.disconnect();
    this.after(backoff(this.timing, this.failures++), () => void this.connect());
    this.setState({ status: "reconnecting", reason });
  }

  private disconnect(): void {
    this.epoch++;
    this.pieces = [];
    clearTimeout(this.timer);
    this.socket?.close();
    this.socket = undefined;
  }

  private after(delay: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, delay);
  }

  private setState(state: ConnectionState): void {
    if (state.status === this.state.status && state.reason === this.state.reason) return;
    this.state = state;
    this.changes.emit(state);
  }
}
