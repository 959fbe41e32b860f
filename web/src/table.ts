import type { Kind } from "./wire/manifest.js";

/** Whatever names a type: a descriptor, or an entry of the manifest. */
export interface Named {
  readonly kind: Kind;
  readonly name: string;
}

/** Returns a map's value for a key, and adds one if there is none. */
export function ensure<K, V>(map: Map<K, V>, key: K, make: () => NoInfer<V>): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

/** Holds something for each type. A resource and a component may share a name. */
export class TypeTable<V> {
  private readonly kinds = new Map<Kind, Map<string, V>>();

  constructor(private readonly make: () => V) {}

  get(type: Named): V | undefined {
    return this.kinds.get(type.kind)?.get(type.name);
  }

  ensure(type: Named): V {
    return ensure(ensure(this.kinds, type.kind, () => new Map()), type.name, this.make);
  }

  *[Symbol.iterator](): Generator<[Named, V]> {
    for (const [kind, names] of this.kinds) for (const [name, value] of names) yield [{ kind, name }, value];
  }
}
