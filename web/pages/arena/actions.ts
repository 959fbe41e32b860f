import type { View } from "@orrery/client";
import { JoinParty, LeaveParty, Reach, Stack, Travel, Use } from "./game.js";
import { element, setText, warn } from "./hud.js";
import { distance, nameOf, type Scene } from "./scene.js";

/** A button of index.html that gives a command. Its `data-key` is the code of a key that does the same. */
class Action {
  readonly button: HTMLButtonElement;
  private readonly label: HTMLElement;
  private command: (() => Promise<unknown>) | undefined;

  constructor(id: string) {
    this.button = element(`#${id}`, HTMLButtonElement);
    this.label = element(`#${id} span`, HTMLElement);
    // A second finger causes no click, and the first may be running. A click with no detail is the keyboard's.
    this.button.onpointerdown = () => this.run();
    this.button.onclick = ({ detail }) => { if (detail === 0) this.run(); };
    addEventListener("keydown", ({ code, repeat, ctrlKey, metaKey }) => {
      if (code === this.button.dataset["key"] && !repeat && !ctrlKey && !metaKey) this.run();
    });
  }

  /** With no command it is disabled, and with no text hidden. */
  offer(text: string, command?: () => Promise<unknown>): void {
    this.command = command;
    setText(this.label, text);
    this.button.toggleAttribute("hidden", text === "");
    this.button.toggleAttribute("disabled", command === undefined);
  }

  private run(): void {
    this.command?.().catch((error: unknown) => warn(error instanceof Error ? error.message : String(error)));
  }
}

/** The inventory, and the buttons for parties and gates. Each command goes to the hero, wherever that is. */
export class Actions {
  private readonly items = ["potion", "bomb"].map((Kind) => ({ Kind, action: new Action(Kind) }));
  private readonly party = new Action("party");
  private readonly gate = new Action("gate");

  constructor(private readonly view: View) {}

  show({ mine, heroes, gate }: Scene): void {
    const { view } = this;
    const stacks = view.children(view.avatar).map((child) => view.get(child, Stack));
    for (const { Kind, action } of this.items) {
      const count = stacks.find((stack) => stack?.Kind === Kind)?.Count ?? 0;
      action.offer(String(count), count > 0 ? () => view.command(Use, { Kind }) : undefined);
    }
    if (!mine) return;

    const stranger = heroes.find((hero) => hero.Party !== mine.Party && distance(hero, mine) < Reach);
    if (mine.Party !== mine.Player) this.party.offer(`Leave ${nameOf(mine.Party)}'s party`, () => view.command(LeaveParty, {}));
    else if (stranger) this.party.offer(`Join ${nameOf(stranger.Player)}`, () => view.command(JoinParty, { Player: stranger.Player }));
    else this.party.offer("");

    if (gate && distance(gate, mine) < Reach) this.gate.offer(gate.Out ? "Leave the dungeon" : "Enter the dungeon", () => view.command(Travel, {}));
    else this.gate.offer("");
  }
}
