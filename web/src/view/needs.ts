import type { Client } from "../client.js";
import type { Stop } from "../listeners.js";
import type { Tracker } from "./tracker.js";

/**
 * A sector stays watched for so many milliseconds, so that one who walks along a border does not cost a snapshot at each turn.
 * One that has yet to send its snapshot stays for longer, as that may say that the player is there.
 */
const linger = 2000, maxLoading = 10_000;

/** Watches the sectors that the server says the player needs. */
export class Needs {
  private readonly claims = new Map<string, { stop: Stop | undefined; unneededSince: number | undefined }>();

  constructor(private readonly client: Client, private readonly tracker: Tracker) {}

  /** Whether it watches some that are needed no more. */
  get lingers(): boolean {
    return [...this.claims.values()].some((claim) => claim.unneededSince !== undefined);
  }

  /** Starts and ends watches, which may lead back here. */
  review(now: number): void {
    const { sectors } = this.tracker;
    const needed = new Set(this.tracker.needed());
    for (const name of needed) if (!this.claims.has(name)) this.claims.set(name, { stop: undefined, unneededSince: undefined });
    for (const [name, claim] of this.claims) {
      claim.unneededSince = needed.has(name) ? undefined : (claim.unneededSince ?? now);
      claim.stop ??= this.client.watch(name).stop;
      if (now - (claim.unneededSince ?? now) < (sectors.has(name) ? linger : maxLoading)) continue;
      this.claims.delete(name);
      claim.stop();
    }
  }
}
