import type { Client } from "@orrery/client";
import { Survey } from "./game.js";

/** In milliseconds: how often the server is asked, and the wait that counts as being behind. */
const interval = 1000, tolerance = 600;

/** Times a request again and again. Its answer queues behind the frames, so a page that cannot keep up waits long. */
export class Lag {
  /** The last round trip, in milliseconds. */
  roundTrip = NaN;
  private asked: number | undefined;
  private readonly timer = setInterval(() => void this.probe(), interval);

  constructor(private readonly client: Client) {}

  get behind(): boolean {
    return this.roundTrip > tolerance || (this.asked !== undefined && performance.now() - this.asked > tolerance);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private async probe(): Promise<void> {
    if (this.asked !== undefined) return;
    const asked = (this.asked = performance.now());
    this.roundTrip = await this.client.request(Survey, {}, { sector: "0-0" }).then(() => performance.now() - asked, () => NaN);
    this.asked = undefined;
  }
}
