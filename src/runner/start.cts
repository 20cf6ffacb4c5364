// The file that Node starts for a runner. It keeps V8's code for the bundle beside it, which halves the cost of a start.
import fs = require("node:fs");
import v8 = require("node:v8");
import vm = require("node:vm");

/** undici parses HTTP in WebAssembly. V8 would optimise that at the first reply, at more cost than a whole run's. */
const OPTIMISE_LATE = "--wasm-tiering-budget=2000000000";

const filename = require.resolve("./runner-bundle.cjs");
// V8 compares only the source's length.
const cache = `${filename}.${process.version}-${fs.statSync(filename).ctimeMs}.cache`;
// The build sees to it that the bundle is ASCII.
const source = fs.readFileSync(filename, "latin1");
const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
const script = new vm.Script(source, { filename, cachedData });
script.runInThisContext()(require);
// Cached code counts only under the flags that it was made with, and Node's own modules are cached too. So the flag
// is set only now that they are loaded, and not in the one run that makes the cache.
if ((!cachedData || script.cachedDataRejected) && canWriteCache()) process.on("exit", writeCache);
else v8.setFlagsFromString(OPTIMISE_LATE);

function canWriteCache(): boolean {
  try {
    fs.accessSync(__dirname, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function writeCache(): void {
  try {
    fs.writeFileSync(`${cache}.${process.pid}.tmp`, script.createCachedData(), { flush: true });
    fs.renameSync(`${cache}.${process.pid}.tmp`, cache);
  } catch {
    // Without room for it, runners only start slower.
  }
}
