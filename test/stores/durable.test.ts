import fs from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { appendDurably, ensureDir, setAside, writeFileAtomic } from "../../src/stores/durable.js";
import { tempDir } from "../support/temp.js";
import { failing, filesIn } from "./file/setup.js";

afterEach(() => vi.restoreAllMocks());

test("files and folders are the owner's alone", () => {
  const dir = tempDir();
  ensureDir(join(dir, "a/b"));
  writeFileAtomic(join(dir, "a/b/c"), "text");
  appendDurably(join(dir, "a/b/d"), "text");
  const modes = ["a", "a/b", "a/b/c", "a/b/d"].map((path) => fs.statSync(join(dir, path)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o700, 0o600, 0o600]);
});

test.each(["writeSync", "fsyncSync", "renameSync"] as const)("a failed %s leaves only the old file", (call) => {
  const dir = tempDir({ file: "old" });
  vi.spyOn(fs, call).mockImplementationOnce(failing("ENOSPC"));
  expect(() => writeFileAtomic(join(dir, "file"), "new")).toThrow("ENOSPC");
  expect(filesIn(dir)).toEqual({ file: "old" });
});

test("an append goes on after a short write", () => {
  const dir = tempDir({ file: "a" });
  const write = fs.writeSync;
  vi.spyOn(fs, "writeSync").mockImplementationOnce((fd) => write(fd, "b"));
  appendDurably(join(dir, "file"), "bcd");
  expect(filesIn(dir)).toEqual({ file: "abcd" });
});

test("files of one name are set aside side by side", () => {
  const dir = tempDir({ "x/file": "1", "y/file": "2" });
  const moved = ["x/file", "y/file"].map((path) => setAside(dir, join(dir, path)));
  expect(moved.map((path) => fs.readFileSync(path, "utf8"))).toEqual(["1", "2"]);
});
