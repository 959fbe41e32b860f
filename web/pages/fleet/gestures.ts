import type { Point } from "./camera.js";
import type { FleetMap } from "./map.js";

/** A pointer that moves fewer pixels than this has tapped. */
const slack = 5;

/** Has dragging pan the map, and the wheel and pinching zoom it. */
export function addGestures(canvas: HTMLCanvasElement, map: FleetMap, tap: (at: Point) => void): void {
  const pointers = new Map<number, Point>();
  const pointOf = (e: MouseEvent): Point => ({ x: e.offsetX, y: e.offsetY });
  const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);
  const zoom = (factor: number, about: Point) => map.camera.zoom(factor, map.following() && map.showsOwnShip ? undefined : about);
  let dragged = false;

  canvas.addEventListener("pointerdown", (e) => {
    if (e.button !== 0) return;
    canvas.setPointerCapture(e.pointerId);
    pointers.set(e.pointerId, pointOf(e));
    dragged = pointers.size > 1;
  });
  canvas.addEventListener("pointermove", (e) => {
    const from = pointers.get(e.pointerId), to = pointOf(e);
    if (!from || (!dragged && distance(from, to) < slack)) return;
    dragged = true;
    pointers.set(e.pointerId, to);
    const other = [...pointers].find(([id]) => id !== e.pointerId)?.[1];
    if (other) {
      zoom(Math.max(distance(to, other), 1) / Math.max(distance(from, other), 1), other);
    } else {
      if (map.showsOwnShip) map.setFollowing(false);
      map.camera.pan(to.x - from.x, to.y - from.y);
    }
  });
  canvas.addEventListener("pointerup", (e) => {
    if (pointers.delete(e.pointerId) && !dragged) tap(pointOf(e));
  });
  canvas.addEventListener("pointercancel", (e) => pointers.delete(e.pointerId));
  canvas.addEventListener("wheel", (e) => {
    e.preventDefault();
    zoom(Math.exp(-e.deltaY * (e.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 0.0015 : 0.05)), pointOf(e));
  }, { passive: false });
}
