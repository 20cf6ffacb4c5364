import { openFileLedger } from "../../../src/stores/ledger.js";

const [dir = "", first] = process.argv.slice(2);
const ledger = openFileLedger(dir);
for (let n = Number(first); n < 200; n += 4) {
  await ledger.book({ at: n, model: "m", purpose: "agent", tokens: n, usd: null });
  await ledger.holdProvider({ provider: "p", until: n, reason: `wait ${n}` });
}
