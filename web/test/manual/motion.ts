import { Motion, heading, translation, type Client, type Vec3 } from "@orrery/client";
import { Ship } from "./game.js";

declare const client: Client;
declare function drawShip(ship: Ship, position: Vec3, heading: number): void;

const motion = new Motion(client);
function draw() {
  for (const { value, pose } of motion.bodies(Ship)) drawShip(value, translation(pose), heading(pose));
  requestAnimationFrame(draw);
}
draw();
