/**
 * Returns a random secret for `host.Guests`, which is made once and kept in a storage: by default that of the tab.
 * A guest with no token is a new player on each connection.
 */
export function guestToken(storage: Pick<Storage, "getItem" | "setItem"> = sessionStorage): string {
  const name = "orrery.guest";
  const token = storage.getItem(name) ?? Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
  storage.setItem(name, token);
  return token;
}
