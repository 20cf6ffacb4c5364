// What the guard and the record of a folder agree on.
import type { ChangeSet } from "./work.js";

/** The largest file whose text is compared, in bytes. */
export const MAX_GUARDED_TEXT = 2 ** 20;

export interface BoundedChangeSet extends ChangeSet {
  /** Why the changes are unknown, if they are. */
  unseen?: string;
}

const SECRET_FILE =
  /(^|\/)(\.env(\.[^/]*|rc)?|[^/]*\.(env|pem|key|p12|pfx|jks|keystore|tfvars)|id_(rsa|dsa|ecdsa|ed25519)|\.(npmrc|netrc|pypirc|pgpass|htpasswd|git-credentials)|\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini|txt))?)$/i;

/** The text of such a file is neither copied nor shown. */
export function looksSecret(path: string): boolean {
  return SECRET_FILE.test(path);
}
