/** Where the server is. Taken from the script, since the page's own address may lack the last slash. */
export const SERVER_URL = new URL(".", import.meta.url).href;

type Area = "localStorage" | "sessionStorage";

/** What this browser keeps for this server. A browser may forbid storage, and then nothing is kept. */
export function recall(area: Area, name: string): string | undefined {
  try {
    return window[area].getItem(keyOf(name)) ?? undefined;
  } catch {
    return undefined;
  }
}

export function keep(area: Area, name: string, value: string | undefined): void {
  try {
    if (value === undefined) window[area].removeItem(keyOf(name));
    else window[area].setItem(keyOf(name), value);
  } catch {
    // The value still holds until the page is left.
  }
}

/** Several projects may be mounted on one site. */
export function keyOf(name: string): string {
  return `polpo-${name} ${SERVER_URL}`;
}
