// @vitest-environment jsdom
import { ConnectionBanner, GameProvider, Surface, defineLogView, defineView, type View } from "@orrery/client/solid";
import { For, Show, createSignal, type JSX } from "solid-js";
import { render } from "solid-js/web";
import { expect, onTestFinished, test } from "vitest";
import { Heal, Health, Name, Rolled, Round, Script, id, lose, rolled, set, useFakeClock } from "./script.js";

useFakeClock();

async function mount(views: View[], content: () => JSX.Element) {
  const s = await Script.open();
  const page = document.body.appendChild(document.createElement("div"));
  const dispose = render(() => <GameProvider client={s.client} views={views}>{content()}</GameProvider>, page);
  onTestFinished(dispose);
  s.frame("a", { snapshot: true, born: [id(1), id(2)], sections: [set(id(1), Name, "<b>Ada</b>"), set(id(2), Name, "Bob"), set(id(2), Health, { Now: 3, Most: 5 })] });
  s.take();
  return { s, page, dispose, shown: () => [...page.children].map((child) => child.textContent) };
}

function viewsOf(surface: string, runs: string[] = []): View[] {
  const note = (text: string) => (runs.push(text), text);
  return [
    defineView({ surface, traits: { name: Name }, render: (props) => <p>{note(props.traits.name)}</p> }),
    defineView({
      surface, priority: 1, traits: { name: Name, health: Health },
      render: (props) => <button onClick={() => void props.send(Heal, { By: props.traits.health.Most })}>{note(`${props.traits.name} ${props.traits.health.Now}`)}</button>,
    }),
    defineView({ surface, priority: 2, traits: { round: Round }, render: (props) => <h1>Round {props.traits.round}</h1> }),
  ];
}

test("per-entity shows each entity's best view, and runs only what a change touches", async () => {
  const runs: string[] = [];
  const { s, page, shown, dispose } = await mount(viewsOf("t.per-entity", runs), () => <Surface name="t.per-entity" sector="a" />);
  expect(shown()).toEqual(["<b>Ada</b>", "Bob 3"]);
  const button = page.querySelector("button");
  runs.length = 0;
  s.frame("a", { born: [id(3)], sections: [set(id(2), Health, { Now: 4, Most: 5 }), set(id(3), Name, "Cy"), set(0, Round, 1)] });
  expect(runs.sort()).toEqual(["Bob 4", "Cy"]);
  expect(shown()).toEqual(["<b>Ada</b>", "Bob 4", "Cy"]);
  expect(page.querySelector("button")).toBe(button);
  button?.click();
  expect(s.take()).toMatchObject([{ kind: "command", sector: "a", value: new Uint8Array([5, 0, 0, 0]) }]);
  s.frame("a", { gone: [1], sections: [lose(id(2), Health)] });
  expect(shown()).toEqual(["Bob", "Cy"]);
  dispose();
  expect(s.take()).toEqual([{ kind: "unwatch", sector: "a" }]);
});

test("one shows the best view for its entity", async () => {
  const [entity, select] = createSignal(0);
  const { s, shown } = await mount(viewsOf("t.one"), () => <Surface name="t.one" sector="a" entity={entity()} fallback={<i>none</i>} />);
  expect(shown()).toEqual(["none"]);
  select(id(1));
  expect(shown()).toEqual(["<b>Ada</b>"]);
  select(id(2));
  expect(shown()).toEqual(["Bob 3"]);
  s.frame("a", { sections: [set(0, Round, 0)] });
  expect(shown()).toEqual(["Round 0"]);
});

test("a stack shows every view that fits, by priority", async () => {
  const { s, shown } = await mount(viewsOf("t.stack"), () => <Surface name="t.stack" sector="a" />);
  s.frame("a", { sections: [set(0, Round, 2)] });
  expect(shown()).toEqual(["Round 2", "Bob 3", "<b>Ada</b>"]);
  s.frame("a", { gone: [1, 2] });
  expect(shown()).toEqual(["Round 2"]);
});

test("a log view has its sector's latest events and gaps, also from while it was not shown", async () => {
  const log = defineLogView({
    surface: "t.stack", events: [Rolled], limit: 3,
    render: (props) => <For each={props.entries}>{(entry) => <p>{entry.kind === "gap" ? "gap" : entry.payload}</p>}</For>,
  });
  const [open, setOpen] = createSignal(false);
  const { s, shown } = await mount([log], () => <Show when={open()}><Surface name="t.stack" sector="a" /></Show>);
  for (const sector of ["a", "b"]) s.client.watch(sector);
  s.frame("a", { snapshot: true, events: [rolled(1, 1), rolled(2, 2)] });
  setOpen(true);
  expect(shown()).toEqual(["1", "2"]);
  s.frame("a", { gap: true, events: [rolled(9, 6)] });
  s.frame("b", { snapshot: true, events: [1, 2, 3].map((n) => rolled(n, 4)) });
  expect(shown()).toEqual(["2", "gap", "6"]);
});

test("the banner shows whenever the connection is not open", async () => {
  const { s, page } = await mount([], () => <ConnectionBanner />);
  expect(page.textContent).toBe("");
  s.drop();
  expect(page.textContent).toContain("Disconnected");
  await s.reconnect();
  expect(page.textContent).toBe("");
  s.drop(4000, "<i>new</i>");
  expect([page.querySelector("small")?.textContent, page.querySelector("button")?.textContent]).toEqual(["<i>new</i>", "Reload"]);
});
