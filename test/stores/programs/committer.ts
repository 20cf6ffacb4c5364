// Commits the first `count` steps of the story and closes the store, but is killed before its nth change to a file.
import fs from "node:fs";
import { openFileStore } from "../../../src/stores/file/store.js";
import { STORY } from "../fixtures.js";

const [dir = "", count, killAt] = process.argv.slice(2);
const print = fs.writeSync;
let calls = 0;
for (const name of ["writeSync", "appendFileSync", "renameSync", "unlinkSync", "truncateSync"] as const) {
  const real = fs[name];
  const fatal = (...args: unknown[]) => {
    if (++calls === Number(killAt)) process.kill(process.pid, "SIGKILL");
    return Reflect.apply(real, fs, args);
  };
  Object.assign(fs, { [name]: fatal });
}

const store = await openFileStore(dir, { onDamage: ({ message }) => print(1, `${message}\n`) });
for (const change of STORY.slice(0, Number(count))) {
  await store.commit(change);
  print(1, "committed\n");
}
await store.close();
