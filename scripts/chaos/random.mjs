import { createHash } from "node:crypto";

/** A repeatable stream of numbers in [0, 1). Each set of `keys` gives its own. */
export function seeded(...keys) {
  let count = 0;
  return () => createHash("sha256").update(`${keys}/${count++}`).digest().readUInt32BE() / 2 ** 32;
}
