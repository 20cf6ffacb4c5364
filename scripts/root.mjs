import { fileURLToPath } from "node:url";

/** The repository's folder, wherever a script is run from. */
export const root = fileURLToPath(new URL("..", import.meta.url));
