import { Motion, translation, type Client, type Vec3 } from "@orrery/client";
import { Move, Skater, Thrown } from "../rink.js";

declare const client: Client;
declare const keys: { direction(): Vec3; pressed(key: string): boolean };
declare function play(sound: string): void;
declare function drawSkater(at: Vec3): void;

client.watch("east"); // where the player's entity starts
const me = client.control(Move, () => ({ Way: keys.direction(), Turn: 0, Throw: keys.pressed(" ") }));
me.onEffect(Thrown, () => play("whoosh"));

const motion = new Motion(client);
function draw() {
  for (const { pose } of motion.bodies(Skater)) drawSkater(translation(pose));
  requestAnimationFrame(draw);
}
draw();
