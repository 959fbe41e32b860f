import { translation, type Client, type Controller, type Motion, type Place, type Vec3 } from "@orrery/client";
import { glow } from "./figures.js";
import { Beamed, Fired, Hit, Killed, Used } from "./game.js";
import { colourOf } from "./scene.js";

/** Paints an effect at an age that runs from 0 to 1. */
type Paint = (context: CanvasRenderingContext2D, age: number) => void;

function beam(from: Vec3, to: Vec3, colour: string): Paint {
  return (context, age) => {
    context.beginPath();
    context.moveTo(from.X, from.Y);
    context.lineTo(to.X, to.Y);
    for (const [width, style] of [[0.5, `${colour}30`], [0.2, colour], [0.07, "#ffffff"]] as const) {
      context.lineWidth = width * (1 - age);
      context.strokeStyle = style;
      context.stroke();
    }
  };
}

function burst({ X: x, Y: y }: Vec3, radius: number, colour: string): Paint {
  const sparks = Array.from({ length: 9 * radius }, () => ({ angle: Math.random() * 2 * Math.PI, reach: radius * (0.4 + Math.random()) }));
  return (context, age) => {
    glow(context, { x, y }, 1.3 * radius, colour);
    context.beginPath();
    for (const { angle, reach } of sparks) {
      const head = reach * Math.sqrt(age);
      const tail = reach * age;
      context.moveTo(x + tail * Math.cos(angle), y + tail * Math.sin(angle));
      context.lineTo(x + head * Math.cos(angle), y + head * Math.sin(angle));
    }
    context.lineWidth = 0.07;
    context.strokeStyle = colour;
    context.stroke();
  };
}

/** Flashes, beams and sparks. Each comes once: the player's own shots at once, and all else when the server tells of it. */
export class Effects {
  private playing: { start: number; length: number; paint: Paint }[] = [];

  constructor(client: Client, me: Controller, private readonly motion: Motion) {
    me.onEffect(Fired, ({ payload: { By, At } }) => this.play(90, burst(At, 0.5, colourOf(client, By))));
    me.onEffect(Beamed, ({ payload: { By, From, To } }) => {
      this.play(320, beam(From, To, colourOf(client, By)));
      this.play(250, burst(To, 0.8, colourOf(client, By)));
    });
    me.onEffect(Hit, ({ sector, payload }) => this.burstAt({ sector, entity: payload.Target }, 1, payload.By ? "#ffe9a8" : "#ff5577"));
    me.onEffect(Killed, ({ sector, payload }) => this.burstAt({ sector, entity: payload.Target }, 2.4, "#ff9a62"));
    me.onEffect(Used, ({ sector, payload: { Hero, Kind } }) => {
      if (Kind === "bomb") this.burstAt({ sector, entity: Hero }, 5, "#ffb347");
      else this.burstAt({ sector, entity: Hero }, 1.6, "#6dffa8");
    });
  }

  draw(context: CanvasRenderingContext2D, now: number): void {
    this.playing = this.playing.filter(({ start, length }) => now < start + length);
    context.save();
    context.globalCompositeOperation = "lighter";
    context.lineCap = "round";
    for (const { start, length, paint } of this.playing) {
      const age = Math.max(0, now - start) / length;
      context.globalAlpha = 1 - age * age;
      paint(context, age);
    }
    context.restore();
  }

  private play(length: number, paint: Paint): void {
    // A hidden page draws nothing, so its effects would pile up.
    if (!document.hidden) this.playing.push({ start: performance.now(), length, paint });
  }

  private burstAt(place: Place, radius: number, colour: string): void {
    const pose = this.motion.pose(place);
    if (pose) this.play(250 * radius, burst(translation(pose), radius, colour));
  }
}
