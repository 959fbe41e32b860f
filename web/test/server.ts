// Builds and starts Go hosts, and connects to them over real sockets.
import { Client, type ClientOptions } from "@orrery/client";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { beforeAll, expect, onTestFinished, vi } from "vitest";
import type * as ws from "ws";

// The name alone would give the stub that ws has for browsers, since the tests use Solid's browser build.
const { WebSocket } = createRequire(import.meta.url)("../node_modules/ws/index.js") as typeof ws;

export const eventually = (check: () => void) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

/** Builds a Go package, named from the web folder, before a file's tests. Returns a function that starts it for one test. */
export function useServer(path: string, types: NonNullable<ClientOptions["types"]>) {
  let program = "";
  beforeAll(async () => {
    const folder = await mkdtemp(join(tmpdir(), "orrery-web-"));
    program = join(folder, "server.exe");
    await promisify(execFile)("go", ["build", "-o", program, path], { cwd: join(import.meta.dirname, "..") });
    return () => rm(folder, { recursive: true });
  }, 300_000);

  return async (...words: string[]) => {
    const server = spawn(program, words, { stdio: ["pipe", "pipe", "inherit"] });
    onTestFinished(() => void server.stdin.end());
    const lines = createInterface(server.stdout);
    const [url] = (await once(lines, "line")) as [string];
    return {
      url,
      /** Writes a line to the server, and waits for one in return. */
      order: async (line: string) => {
        server.stdin.write(`${line}\n`);
        return String((await once(lines, "line"))[0]);
      },
      /** Connects a player who watches a sector. */
      connect: async (token: string, sector: string, wrap = (Socket: NonNullable<ClientOptions["WebSocket"]>) => Socket) => {
        const sockets: ws.WebSocket[] = [];
        class Recorded extends WebSocket {
          constructor(address: string, protocol: string) {
            super(address, protocol);
            sockets.push(this);
          }
        }
        const client = new Client({ url, token, types, WebSocket: wrap(Recorded), timing: { minBackoff: 10, maxBackoff: 50 } });
        onTestFinished(() => client.close());
        const { mirror } = client.watch(sector);
        await eventually(() => expect([client.state, mirror.status]).toEqual([{ status: "open", reason: "" }, "live"]));
        return { client, mirror, socket: () => sockets.at(-1) };
      },
    };
  };
}
