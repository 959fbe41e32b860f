import { ProtocolError, Reader, Writer } from "./bytes.js";
import type { Entity } from "./value.js";

/** An entity in a sector. */
export interface Place {
  readonly sector: string;
  readonly entity: Entity;
}

/** What a sector tells a client that follows its player. Only `arrivals` is news: the rest holds until the next. */
export interface Outlook {
  readonly isCell: boolean;
  /** The size of the map along each axis on which it wraps, and otherwise 0. */
  readonly period: readonly [number, number, number];
  /** The player's, or 0 unless it is in the sector and they see it. */
  readonly avatar: Entity;
  /** The sectors that the player needs for what they have in this one. */
  readonly needs: readonly string[];
  /** The cells beside the avatar's, each with what must be added to its ids to make those of their ghosts. */
  readonly neighbours: readonly Place[];
  /** Each entity is the one that was at its former places, latest first. */
  readonly arrivals: readonly { readonly entity: Entity; readonly former: readonly Place[] }[];
}

export interface Followed {
  readonly kind: "followed";
  readonly sector: string;
  readonly outlook: Outlook;
  /** A whole frame or state of the same moment, or no bytes. */
  readonly rest: Uint8Array;
}

export function readFollowed(outer: Reader): Followed {
  const sector = outer.string();
  const r = new Reader(outer.bytes());
  const places = () => r.list(() => ({ sector: r.string(), entity: r.uvarint() }));
  const size = () => {
    const value = r.float(8);
    if (!(value >= 0 && value < Infinity)) throw new ProtocolError(`a map has the size ${value}`);
    return value;
  };
  const outlook: Outlook = {
    isCell: r.bool(), period: [size(), size(), size()], avatar: r.uvarint(), needs: r.list(() => r.string()), neighbours: places(),
    arrivals: r.list(() => ({ entity: r.uvarint(), former: places() })),
  };
  r.end();
  return { kind: "followed", sector, outlook, rest: outer.take(outer.left) };
}

export function writeFollowed(outer: Writer, { sector, outlook, rest }: Followed): Writer {
  const w = new Writer().bool(outlook.isCell);
  const places = (list: readonly Place[]) => w.list(list, (place) => w.string(place.sector).uvarint(place.entity));
  for (const size of outlook.period) w.float(8, size);
  w.uvarint(outlook.avatar).list(outlook.needs, (name) => w.string(name));
  places(outlook.neighbours).list(outlook.arrivals, ({ entity, former }) => {
    w.uvarint(entity);
    places(former);
  });
  return outer.string(sector).bytes(w.finish()).raw(rest);
}
