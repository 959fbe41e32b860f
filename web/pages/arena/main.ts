import { Client, Motion, guestToken } from "@orrery/client";
import { Actions } from "./actions.js";
import { Camera } from "./camera.js";
import { Controls } from "./controls.js";
import { Effects } from "./effects.js";
import { drawFigures } from "./figures.js";
import { drawFloor } from "./floor.js";
import { Keys, types } from "./game.js";
import { element, showHud } from "./hud.js";
import { lagging } from "./lag.js";
import { readScene } from "./scene.js";

const canvas = element("canvas", HTMLCanvasElement);
const lag = element("#lag", HTMLInputElement);
const predict = element("#predict", HTMLInputElement);
const context = canvas.getContext("2d", { alpha: false });
if (!context) throw new Error("this browser cannot draw on a canvas");

const client = new Client({ url: "/ws", token: guestToken(), types, WebSocket: lagging(() => (lag.checked ? 100 : 0)) });
const view = client.view(); // the player is present, and the client watches the sectors that they need

const camera = new Camera(context);
const controls: Controls = new Controls(canvas, element("#beam", HTMLInputElement), () => me.sampleNow());
const motion = new Motion(client, { teleport: 4 });
const me = client.control(Keys, () => controls.sample(camera.heroOnScreen), { predictor: "/orrery/predictor.wasm" });
const effects = new Effects(client, me, motion);
const actions = new Actions(view);

me.setPrediction(predict.checked);
predict.onchange = () => me.setPrediction(predict.checked);

// This is for the browser's console, and for tests. The scene is what was last drawn.
const arena = { client, view, me, motion, camera, scene: readScene(client, motion) };
Object.assign(globalThis, { arena });

const draw = (now: number) => {
  requestAnimationFrame(draw);
  const scene = readScene(client, motion);
  camera.follow(scene.mine, now);
  drawFloor(context, scene);
  drawFigures(context, scene, now);
  effects.draw(context, now);
  camera.toScreen();
  controls.draw(context);
  showHud(client, me, scene);
  actions.show(scene);
  arena.scene = scene;
};
requestAnimationFrame(draw);
