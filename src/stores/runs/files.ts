import { PolpoError, systemCode } from "../../domain/errors.js";
import { isId } from "../../domain/ids.js";

/** What `read` returns, or undefined if the file that it reads is not there. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** `id`, once it is known to be safe in a path. */
export function safeId(id: string): string {
  if (isId(id)) return id;
  throw new PolpoError("invalid_input", `${JSON.stringify(id.slice(0, 80))} is not the id of a run or a conversation.`);
}
