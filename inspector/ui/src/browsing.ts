import { batch, createContext, createSignal, useContext } from "solid-js";
import { maxOpen } from "./api";

/** Where the visitor is in one sector. Links anywhere on the page change it. */
export function createBrowsing(sector: string) {
  const [selected, select] = createSignal<string>();
  const [search, setSearch] = createSignal("");
  const [query, setQuery] = createSignal("");
  const [open, setOpen] = createSignal<readonly string[]>([]);
  const [wanted, setWanted] = createSignal<{ id: string }>();
  const close = (ids: readonly string[]) => setOpen(open().filter((id) => !ids.includes(id)));

  return {
    sector, selected, select, search, setSearch, query, setQuery, open, close,
    /** The entity that the tree is to scroll to. */
    wanted, setWanted,
    /** Opens entities, and closes those opened longest ago if there are too many. */
    expand: (ids: readonly string[]) => setOpen([...open().filter((id) => !ids.includes(id)), ...ids].slice(-maxOpen)),
    reveal: (id: string) =>
      batch(() => {
        setSearch("");
        setQuery("");
        select(id);
        setWanted({ id });
      }),
    list: (text: string) =>
      batch(() => {
        setSearch("");
        setQuery(text);
      }),
  };
}

export const Browsing = createContext<ReturnType<typeof createBrowsing>>();

export function useBrowsing() {
  const browsing = useContext(Browsing);
  if (!browsing) throw new Error("useBrowsing is called outside a sector");
  return browsing;
}
