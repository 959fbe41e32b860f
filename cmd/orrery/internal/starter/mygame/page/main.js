// The server makes these two modules, so they always match it. game.js has a descriptor for each
// replicated type, command and event of the game.
import { Client, Motion, guestToken, translation } from "./orrery/client.js";
import * as game from "./orrery/game.js";

const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const [width, height] = [20, 10]; // of the field, whose bottom left corner is (0, 0)

function show(id, text) {
  const line = document.getElementById(id);
  if (line.textContent !== text) line.textContent = text;
}

// The client connects again by itself after a break. A guest's token lasts as long as the tab.
const client = new Client({ url: "ws", token: guestToken(), types: game.types });
client.onState(({ status, reason }) => {
  if (status === "outdated") show("problem", "The game has changed. Reload the page.");
  else show("problem", status === "open" ? "" : `The connection is ${status}. ${reason}`);
});
await client.ready();

// The view has all that this player sees, in whichever sectors. Asking for it brings their walker into the game.
const view = client.view();

// Gives a command for this player's walker, wherever that is.
function send(type, payload) {
  view.command(type, payload).then(
    () => show("problem", ""),
    (error) => show("problem", error.message),
  );
}

canvas.addEventListener("click", ({ offsetX, offsetY }) => {
  send(game.Walk, { X: (offsetX / canvas.clientWidth) * width, Y: (1 - offsetY / canvas.clientHeight) * height });
});

function disc(pose, radius, colour) {
  const { X, Y } = translation(pose);
  const scale = canvas.width / width;
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(X * scale, canvas.height - Y * scale, radius * scale, 0, 2 * Math.PI);
  pen.fill();
}

// Motion blends the poses between the server's ticks, and over the border.
const motion = new Motion(client);
function draw() {
  pen.clearRect(0, 0, canvas.width, canvas.height);
  const walkers = motion.bodies(game.Walker);
  for (const { id, pose, sector } of walkers) {
    const mine = id === view.avatar;
    disc(pose, 0.4, mine ? "white" : "steelblue");
    if (mine) show("status", `You are in ${sector}. Walkers: ${walkers.length}.`);
  }
  requestAnimationFrame(draw);
}
draw();
