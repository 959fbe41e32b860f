// Times are in milliseconds.

/** The longest time between two frames, or two ticks if that is more, that counts towards their cadence. After a longer one the sector has been at rest. */
const maxGap = 300;
/** How late a frame may be and still count as jitter. A later one means a stall, which no delay would hide. */
const maxLateness = 250;
/** About how long the longest wait is remembered. */
const memory = 4000;
/** Is added to the longest wait. */
const margin = 10;
/** By what share the drawn time may run faster or slower than the page's clock. */
const maxSlew = 0.1;

/**
 * How far to draw behind the frames, so that there is nearly always a later one to move towards. It covers their cadence and
 * their jitter, and changes smoothly. One serves all sectors, so that what lies on both sides of a border is drawn at one moment.
 */
export class AdaptiveDelay {
  /** The longest recent wait for a frame. */
  private longest: number;
  /** The delay as of `since`, from which it moves towards the longest wait and the margin. */
  private delay: number;
  private since: number | undefined;

  /** It starts at three ticks. */
  constructor(readonly tick: number) {
    this.delay = 3 * tick;
    this.longest = this.delay - margin;
  }

  /** Takes a frame that comes `wait` after the one before it was due, and `gap` after that by its sector's clock. */
  observe(now: number, wait: number, gap: number): void {
    if (!(gap > 0 && gap <= Math.max(maxGap, 2 * this.tick) && wait - gap <= maxLateness)) return;
    const elapsed = Math.min(now - (this.since ?? now), gap);
    this.delay = this.at(now);
    this.since = now;
    this.longest = Math.max(wait, this.longest + (wait - this.longest) * Math.min(elapsed / memory, 1));
  }

  at(now: number): number {
    const reach = Math.max(now - (this.since ?? now), 0) * maxSlew;
    return this.delay + Math.min(Math.max(this.longest + margin - this.delay, -reach), reach);
  }
}
