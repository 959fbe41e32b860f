import { Motion, translation, type Client, type CommandType, type ComponentType, type Vec3 } from "@orrery/client";

declare const client: Client;
declare const Hero: ComponentType<{ Name: string }>;
declare const Wave: CommandType<{ At: number }>;
declare function addSprite(id: number, name: string): void;
declare function removeSprite(id: number): void;
declare function moveSprite(id: number, position: Vec3): void;
declare const friend: number;

const view = client.view(); // the player is present, and their sectors are watched
view.observeQuery([Hero], { enter: (id, hero) => { addSprite(id, hero.Name); }, exit: removeSprite });
const motion = new Motion(client);
function draw() {
  for (const { id, pose } of motion.bodies(Hero)) moveSprite(id, translation(pose));
  requestAnimationFrame(draw);
}
draw();
await view.command(Wave, { At: friend }); // for the avatar, wherever that is
