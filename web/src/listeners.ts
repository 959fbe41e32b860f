/** Ends a subscription. Calling it again does nothing. */
export type Stop = () => void;

/** A set of callbacks, of which one that throws disturbs neither the others nor the caller. */
export class Listeners<T> {
  private readonly entries = new Set<{ listener: (value: T) => void }>();

  get size(): number {
    return this.entries.size;
  }

  add(listener: (value: T) => void): Stop {
    const entry = { listener };
    this.entries.add(entry);
    return () => void this.entries.delete(entry);
  }

  emit(value: T): void {
    for (const entry of [...this.entries]) {
      try {
        if (this.entries.has(entry)) entry.listener(value);
      } catch (error) {
        console.error("orrery: a listener failed:", error);
      }
    }
  }
}
