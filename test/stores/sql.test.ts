import { join } from "node:path";
import { openStore } from "../../src/stores/open.js";
import { pgliteLink } from "../support/pglite.js";
import { tempDir } from "../support/temp.js";
import { describeStore } from "./conformance.js";
describeStore("SQLite", async () => { const stateDir = tempDir(); return async () => (await openStore({ kind: "sqlite", path: join(stateDir, "p.db") }, { stateDir, onDamage() {} })).store; });
describeStore("PGlite", async () => { const stateDir = tempDir(); const link = pgliteLink(); return async () => (await openStore(link.place, { stateDir, link, onDamage() {} })).store; });
