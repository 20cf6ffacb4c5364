// Preloaded into a supervisor, to tell its own share of the CPU and how many processes it starts.
const { subscribe } = require("node:diagnostics_channel");
const { writeFileSync } = require("node:fs");

let children = 0;
subscribe("child_process", () => children++);

process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  writeFileSync(process.env.BENCH_PROBE, JSON.stringify({ ownMs: (user + system) / 1000, children }));
});
