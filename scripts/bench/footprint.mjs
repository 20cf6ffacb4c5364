// The command's start, and the size of an install.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createOrchestrator } from "../../dist/index.js";
import { root } from "../root.mjs";
import { medians, row } from "./figures.mjs";
import { BIN, node, run, timed } from "./processes.mjs";
import { newFolder } from "./project.mjs";
import { withBlocked, withFinished } from "./scale.mjs";

export async function commands() {
  const [alone, supervised, crowded] = [await withFinished(100), await withBlocked(100), await withBlocked(1000)];
  const polpo = await createOrchestrator({ dir: supervised });
  await polpo.start();
  try {
    const wall = (args) => () => timed(() => node(args));
    const status = (dir) => wall([BIN, "status", "--dir", dir]);
    const cases = {
      bare: wall(["-e", "0"]),
      help: wall([BIN, "--help"]),
      alone: status(alone),
      supervised: status(supervised),
      crowded: status(crowded),
    };
    // The first few runs read their files from the disk.
    await medians(4, cases);
    const ms = await medians(11, cases);
    const base = ["node -e 0", ms.bare];
    return [
      row("polpo --help", ms.help, "ms", { base, times: 3 }),
      row("polpo status, no supervisor, 100 done tasks", ms.alone, "ms", { base, times: 6 }),
      row("polpo status, a live supervisor, 100 waiting tasks", ms.supervised, "ms", { base, times: 6 }),
      row("polpo status, no supervisor, 1,000 waiting tasks", ms.crowded, "ms", { base, times: 6 }),
    ];
  } finally {
    await polpo.stop();
  }
}

/** Needs npm's registry or its cache. */
export async function install() {
  const [packed, cwd] = [newFolder(), newFolder()];
  const { env } = process;
  const { stdout } = await run("npm", ["pack", "--silent", "--pack-destination", packed], { cwd: root, env });
  writeFileSync(join(cwd, "package.json"), "{}");
  const tarball = join(packed, stdout.trim().split("\n").at(-1));
  await run("npm", ["install", "--omit=dev", "--prefer-offline", "--no-audit", "--no-fund", tarball], { cwd, env });
  await node([join(cwd, "node_modules/.bin/polpo"), "--version"]);
  const kilobytes = Number.parseInt((await run("du", ["-sk", "node_modules"], { cwd })).stdout, 10);
  return [row("Production install", kilobytes / 1024, "MB", { most: 100 })];
}
