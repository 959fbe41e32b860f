import { createMemo, createSignal, onCleanup } from "solid-js";

export const rowHeight = 26;
/** Browsers cap an element's height. Past this, a pixel of scrolling moves more than a pixel of rows. */
const maxHeight = 8_000_000;

/** The arithmetic of a list that has elements only for the rows in view. */
export function createScroller(total: () => number) {
  let element: HTMLElement | undefined;
  const [top, setTop] = createSignal(0);
  const [view, setView] = createSignal(600);
  const height = () => Math.min(total() * rowHeight, maxHeight);
  const scale = () => (height() < maxHeight ? 1 : (total() * rowHeight - view()) / (maxHeight - view()));
  const hidden = () => Math.max(0, Math.min(top(), height() - view())) * scale();
  const first = createMemo(() => Math.floor(hidden() / rowHeight));
  const scrollTo = (pixels: number) => {
    if (!element) return;
    element.scrollTop = pixels / scale();
    setTop(element.scrollTop);
  };

  return {
    height,
    first,
    /** The numbers of the rows in view. */
    visible: createMemo(() => Array.from({ length: Math.min(Math.ceil(view() / rowHeight) + 1, total() - first()) }, (_, i) => first() + i)),
    /** Where a row goes. */
    place: (index: number) => index * rowHeight - hidden() + hidden() / scale(),
    attach: (target: HTMLElement) => {
      element = target;
      target.addEventListener("scroll", () => setTop(target.scrollTop));
      const observer = new ResizeObserver(() => setView(target.clientHeight));
      observer.observe(target);
      onCleanup(() => observer.disconnect());
    },
    rewind: () => scrollTo(0),
    centre: (index: number) => scrollTo(index * rowHeight - view() / 2),
    /** Scrolls as little as brings a row into view. */
    show: (index: number) => scrollTo(Math.min(index * rowHeight, Math.max(hidden(), (index + 1) * rowHeight - view()))),
  };
}
