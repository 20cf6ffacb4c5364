import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openCodeCache } from "../../src/runner/boot/code-cache.js";
import { tempDir } from "../support/temp.js";

/** One runner's life. V8 leaves `cachedDataRejected` unset when it is given no cache. */
function live(folders: string[], source = "(() => 1)()") {
  const cache = openCodeCache(folders);
  const script = cache.compile(join(folders[0] ?? "", "chunk.js"), Buffer.from(source));
  const value = script.runInThisContext();
  cache.save();
  return { value, wasCached: script.cachedDataRejected === false };
}

function filled() {
  const folder = join(tempDir(), "cache");
  expect(live([folder])).toEqual({ value: 1, wasCached: false });
  return { folder, file: join(folder, fs.readdirSync(folder)[0] ?? "") };
}

test("code is cached for its own source only, and after a few runs is no longer written", () => {
  const { folder, file } = filled();
  for (let run = 0; run < 3; run++) expect(live([folder]).wasCached).toBe(true);
  fs.utimesSync(file, 2e9, 2e9);
  expect(live([folder]).wasCached).toBe(true);
  expect(fs.statSync(file).mtimeMs).toBe(2e12);
  expect(live([folder], "(() => 2)()")).toEqual({ value: 2, wasCached: false });
});

test.for(
  Object.entries<(file: string) => void>({
    empty: (file) => fs.truncateSync(file),
    "cut short": (file) => fs.truncateSync(file, 100),
    "changed in one byte": (file) =>
      fs.writeFileSync(
        file,
        fs.readFileSync(file).map((byte, at) => (at === 99 ? ~byte : byte)),
      ),
    "open to others": (file) => fs.chmodSync(file, 0o666),
    "a link"(file) {
      fs.renameSync(file, `${file}.real`);
      fs.symlinkSync(`${file}.real`, file);
    },
  }),
)("a cache that is %s is not used, and is made again", ([, spoil]) => {
  const { folder, file } = filled();
  spoil(file);
  expect(live([folder])).toEqual({ value: 1, wasCached: false });
  expect(live([folder])).toEqual({ value: 1, wasCached: true });
});

test("a folder that others can write, or that cannot be made, is passed over", () => {
  const { folder, file } = filled();
  fs.chmodSync(folder, 0o777);
  const unusable = [folder, join(file, "cache")];
  for (let run = 0; run < 2; run++) expect(live(unusable)).toEqual({ value: 1, wasCached: false });
  const folders = [...unusable, join(tempDir(), "cache")];
  expect([live(folders).wasCached, live(folders).wasCached]).toEqual([false, true]);
});

test.runIf(process.getuid?.() === 0)("root makes no folder in another user's install", () => {
  const install = tempDir();
  fs.chownSync(install, 65534, 65534);
  const folders = [join(install, "cache"), join(tempDir(), "cache")];
  expect([live(folders).wasCached, live(folders).wasCached]).toEqual([false, true]);
  expect(fs.readdirSync(install)).toEqual([]);
});
