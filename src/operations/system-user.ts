import { userInfo } from "node:os";

/** Undefined where the user id has no name, as in some containers. */
export function systemUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}
