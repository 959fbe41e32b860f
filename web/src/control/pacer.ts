// This follows pacer.go in the Go package internal/replication/pilot. Times are in milliseconds.

/** By what share the time between two inputs may differ from a tick. */
const maxStretch = 0.1;
/** How much longer it is while the server has more than `maxBacklog` of inputs too many. */
const backlogStretch = 0.5;
const maxBacklog = 200;
/** About how long a wrong slack takes to mend. It is well over a round trip, or the pace would swing. */
const settleTime = 1000;
/** How many times faster too little slack is mended than too much, as it makes the entity stutter. */
const shortageGain = 3;
/** About how long the two averages look back. */
const slackMemory = 250;
const jitterMemory = 2000;
/** The slack aimed at is `minSlack`, and `slackPerJitter` more for each input by which it tends to vary. */
const minSlack = 0.5;
const slackPerJitter = 2;
/** How late the client may be, or two ticks if that is more, and still make up the inputs that it has missed. */
const maxCatchUp = 100;

const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);

/** Spaces inputs a tick apart, and a little more or less to keep the server's buffer short but not empty. */
export class Pacer {
  /** When the next input is due. */
  next = 0;
  /** By what share of a tick the one after that is put off. */
  private stretch = 0;
  /** What `next` was for the last input. */
  private previous = 0;
  /** The next input is to be taken early. */
  private hurried = false;
  /** The last slack that was reported, and when. */
  private last: { slack: number; at: number } | undefined;
  /** The average of the slack, and that of its changes. */
  private mean = 0;
  private jitter = 0;

  constructor(private readonly tick: number) {}

  /** Has an input due at once, for a buffer that is empty. */
  restart(now: number): void {
    this.next = now;
    this.stretch = 0;
    this.last = undefined;
  }

  /** Has the next input taken early, but never more than one. */
  hurry(now: number): void {
    this.hurried = now >= this.previous;
  }

  /** When the next input is to be taken. */
  get dueAt(): number {
    return this.hurried ? Math.min(this.previous, this.next) : this.next;
  }

  /** Takes the slack of a state. */
  observe(now: number, reported: number): void {
    const slack = Math.max(reported, -1); // A long wait is a stall, which no pace mends.
    if (!this.last) this.mean = slack;
    const last = this.last ?? { slack, at: now };
    const elapsed = now - last.at;
    this.mean += (slack - this.mean) * clamp(elapsed / slackMemory, 0, 1);
    this.jitter += (Math.min(Math.abs(slack - last.slack), 2) - this.jitter) * clamp(elapsed / jitterMemory, 0, 1);
    this.last = { slack, at: now };

    const target = minSlack + slackPerJitter * this.jitter;
    const excess = slack - target;
    const stretch = ((this.mean - target) * this.tick) / settleTime;
    const backlog = excess > 2 && excess * this.tick > maxBacklog;
    this.stretch = backlog ? backlogStretch : clamp(stretch < 0 ? stretch * shortageGain : stretch, -maxStretch, maxStretch);
  }

  /** Counts an input as sampled, and returns when it was due. After a pause, or if it is early, that is now. */
  advance(now: number): number {
    const due = now - this.next > Math.max(maxCatchUp, 2 * this.tick) ? now : this.next;
    this.next = due + this.tick * (1 + this.stretch);
    this.previous = due;
    this.hurried = false;
    return Math.min(due, now);
  }
}
