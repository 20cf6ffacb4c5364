import type * as z from "zod";
import { settingsSchema } from "../domain/config.js";

/** Each name, with the values (if any) that only ask for what this version does anyway. */
export type Unsupported = Readonly<Record<string, readonly (string | boolean)[]>>;

/**
 * Keys (for a union: types) that belong to the file formats but that this version cannot act on. They are
 * refused, never ignored. A name that its schema has gained is no longer looked up here.
 */
export const UNSUPPORTED: ReadonlyMap<z.core.$ZodType, Unsupported> = new Map<z.core.$ZodType, Unsupported>([
  [
    settingsSchema,
    {
      storage: ["file"],
      runners: ["local"],
      ...refuse("databaseUrl"),
    },
  ],
]);

function refuse(...names: string[]): Unsupported {
  return Object.fromEntries(names.map((name) => [name, []]));
}
