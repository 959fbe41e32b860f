import { Client, guestToken } from "@orrery/client";
import { Ship, Steer, types } from "./game.js"; // generated

const client = new Client({ url: "/ws", token: guestToken(), types });
const { mirror } = client.watch("north");
mirror.subscribe(() => {
  for (const [entity, ship] of mirror.query([Ship])) console.log(ship.Number, mirror.pose(entity));
});
const { player } = await client.ready();
await client.command(Steer, { Heading: 1.5, Speed: 20 }, { key: `ship/${player}` });
