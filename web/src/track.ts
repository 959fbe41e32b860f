import { blend, type Local } from "./geom.js";

interface Sample {
  readonly at: number;
  readonly pose: Local;
}

/** An entity's recent local poses, on the page's clock. */
export class Track {
  /** They ascend in time, and there is at least one. */
  private samples: Sample[];
  private last: Sample;
  /** The last sample is of an arrival, whose time may be up to a tick early. */
  private provisional = false;

  constructor(at: number, pose: Local) {
    this.samples = [(this.last = { at, pose })];
  }

  get latest(): Local {
    return this.last.pose;
  }

  /** Adds a pose, which the entity sets out for no earlier than `from`. What lies before `playhead` is forgotten. A provisional one is replaced by the next. */
  add(at: number, pose: Local, from: number, playhead: number, provisional = false): void {
    const start = Math.max(from, playhead);
    if (start > this.last.at) this.samples.push({ at: start, pose: this.last.pose });
    else if (at <= this.last.at && this.samples.length > 1) this.samples.pop();
    else if (this.provisional && (this.samples.at(-2)?.at ?? -Infinity) >= playhead) this.samples.pop();
    this.provisional = provisional;
    this.samples.push((this.last = { at: Math.max(at, start, this.last.at), pose }));
    while ((this.samples[1]?.at ?? Infinity) <= playhead) this.samples.shift();
  }

  /** Returns the pose at a time. It holds the first and the last, and never guesses beyond them. */
  sample(time: number): Local {
    let before: Sample | undefined;
    for (const after of this.samples) {
      if (after.at > time) return before && before.pose !== after.pose ? blend(before.pose, after.pose, (time - before.at) / (after.at - before.at)) : after.pose;
      before = after;
    }
    return this.last.pose;
  }

  /** Returns a track with each pose rewritten. */
  map(rewrite: (pose: Local) => Local): Track {
    const copy = new Track(this.last.at, rewrite(this.last.pose));
    copy.samples = [...this.samples.slice(0, -1).map(({ at, pose }) => ({ at, pose: rewrite(pose) })), copy.last];
    return copy;
  }
}

/** How many milliseconds behind the playhead a clock can still tell the sector's time. An unconsumed input is seldom older. */
const markMemory = 2000;

/** Places a sector's frames on the page's clock, evenly spaced however they were delayed on the way. */
export class FrameClock {
  /** When the last frame counts as having come. */
  at = -Infinity;
  /** When the last frame with an earlier time does. */
  before = -Infinity;
  /** The sector's time in the last frame. */
  time = NaN;
  /** The recent frames' times, on the page's clock and the sector's. */
  private readonly marks: { at: number; time: number }[] = [];
  /** The page's time less the sector's. It drops to that of the promptest frame, and rises slowly. */
  private lead = Infinity;

  /** No frame is placed more than `slack` before its arrival. */
  advance(time: number, arrival: number, slack: number): void {
    if (time === this.time && this.at >= arrival - slack) return;
    const lead = arrival - time;
    this.lead = lead < this.lead ? lead : Math.max(this.lead + (lead - this.lead) * 0.02, lead - slack);
    this.time = time;
    this.before = this.at;
    this.at = Math.max(this.at, time + this.lead);
    this.marks.push({ at: this.at, time });
    while ((this.marks[1]?.at ?? Infinity) < this.at - slack - markMemory) this.marks.shift();
  }

  /** Returns the sector's time that a time of the page's clock shows, which is never past the last frame's. Before any frame it is undefined. */
  timeAt(at: number): number | undefined {
    const next = this.marks.findIndex((mark) => mark.at > at);
    const after = this.marks[next];
    if (!after) return this.marks.at(-1)?.time;
    const before = this.marks[next - 1];
    if (!before) return after.time - (after.at - at);
    return before.time + ((after.time - before.time) * (at - before.at)) / (after.at - before.at);
  }
}
