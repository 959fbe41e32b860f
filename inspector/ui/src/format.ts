export const count = (n: number): string => n.toLocaleString("en");

export function duration(ms: number): string {
  if (ms === 0) return "0";
  const [amount, unit] = ms < 1 ? [ms * 1000, "µs"] : ms < 1000 ? [ms, "ms"] : [ms / 1000, "s"];
  return `${Number(amount.toPrecision(3))} ${unit}`;
}

/** The time of day of an RFC 3339 time, to the second. */
export const timeOfDay = (time: string): string => time.slice(11, 19);

/** A component's or relation's name as a query must write it. */
export const queryName = (name: string): string => (/[\s,|!()#@"]/.test(name) ? JSON.stringify(name) : name);
