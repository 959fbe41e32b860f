import { For, Match, Show, Switch, createComponent, createMemo, mergeProps, type JSX } from "solid-js";
import type { Entity } from "../wire/value.js";
import type { LiveWorld } from "./live.js";
import { useGame } from "./provider.js";
import { createWatch } from "./signals.js";
import type { SurfaceContext, View } from "./view.js";

export type Layout = "one" | "stack" | "per-entity";

export interface SurfaceProps {
  /** The full name, as in "table.sidebar". */
  name: string;
  /** It is watched while the surface is mounted. */
  sector: string;
  /** The entity whose components count, where 0 is none. Without it, a view gets the lowest id that has its components. */
  entity?: Entity | undefined;
  /** Is needed only for a surface that the game does not define. */
  layout?: Layout;
  /** Is shown while no view is. */
  fallback?: JSX.Element;
}

/** Shows the views that name a surface and whose traits are there, in the layout that the game gave it. It adds no element of its own. */
export function Surface(props: SurfaceProps): JSX.Element {
  const game = useGame();
  const world = createWatch(game.client, () => props.sector);
  const views = createMemo(() => game.views.filter((view) => view.surface === props.name));
  const entityViews = createMemo(() => views().filter((view) => traitsOf(view).some((type) => type.kind === "component")));
  const layout = createMemo(() => {
    const surfaces = game.session()?.surfaces;
    const found = props.layout ?? surfaces?.find((s) => s.name === props.name)?.layout;
    if (surfaces && found === undefined) console.error(`orrery: the game defines no surface "${props.name}"; it has: ${surfaces.map((s) => s.name).join(", ")}`);
    return found;
  });
  return (
    <Show when={world()} keyed>
      {(world) => {
        const subject = (view: View) => (props.entity === undefined ? (candidates(world, view).sort(byId)[0] ?? 0) : props.entity);
        const fitting = createMemo(() => (layout() === "per-entity" ? [] : views().filter((view) => fits(world, view, subject(view)))));
        const entities = createMemo(() => {
          if (layout() !== "per-entity") return [];
          const all = entityViews().flatMap((view) => (props.entity === undefined ? candidates(world, view) : [props.entity]).filter((e) => fits(world, view, e)));
          return [...new Set(all)].sort(byId);
        });
        return (
          <Switch fallback={props.fallback}>
            <Match when={layout() === "one" || layout() === "stack"}>
              <For each={layout() === "one" ? fitting().slice(0, 1) : fitting()} fallback={props.fallback}>
                {(view) => {
                  // Boxed, since entity 0 would count as false.
                  const shown = createMemo(() => ({ entity: subject(view) }), undefined, { equals: (a, b) => a.entity === b.entity });
                  return <Show when={shown()} keyed>{({ entity }) => <Mounted view={view} world={world} entity={entity} />}</Show>;
                }}
              </For>
            </Match>
            <Match when={layout() === "per-entity"}>
              <For each={entities()} fallback={props.fallback}>
                {(entity) => (
                  <Show when={entityViews().find((view) => fits(world, view, entity))} keyed>
                    {(view) => <Mounted view={view} world={world} entity={entity} />}
                  </Show>
                )}
              </For>
            </Match>
          </Switch>
        );
      }}
    </Show>
  );
}

function byId(a: Entity, b: Entity): number {
  return a - b;
}

function traitsOf(view: View) {
  return "traits" in view ? Object.values(view.traits) : [];
}

/** Returns the entities that have a view's components, or none if it needs none. */
function candidates(world: LiveWorld, view: View): Entity[] {
  const components = traitsOf(view).filter((type) => type.kind === "component");
  return components.length > 0 ? world.select({ with: components }) : [];
}

function fits(world: LiveWorld, view: View, entity: Entity): boolean {
  return traitsOf(view).every((type) => world.has(type.kind === "resource" ? 0 : entity, type));
}

/** Renders one view, once. Its props never change: another view, world or entity is mounted afresh. */
function Mounted({ view, world, entity }: { view: View; world: LiveWorld; entity: Entity }): JSX.Element {
  const { client, session, logs } = useGame();
  const player = createMemo(() => session()?.player ?? "");
  const roles = createMemo(() => session()?.roles ?? []);
  const context: SurfaceContext = {
    world,
    get player() { return player(); },
    get roles() { return roles(); },
    send: (type, value, to = { sector: world.sector }) => client.command(type, value, to),
  };
  if ("events" in view) {
    const entries = createMemo(() => logs.get(view)?.().filter((entry) => entry.sector === world.sector) ?? []);
    return createComponent(view.render, mergeProps(context, { get entries() { return entries(); } }));
  }
  const traits = {};
  for (const [name, type] of Object.entries(view.traits)) {
    // A trait that is lost keeps its last value until the view is unmounted.
    const get = createMemo((last: unknown) => {
      const value = type.kind === "resource" ? world.resource(type) : world.get(entity, type);
      return value === undefined ? last : value;
    });
    Object.defineProperty(traits, name, { get, enumerable: true });
  }
  return createComponent(view.render, mergeProps(context, { entity, traits }));
}
