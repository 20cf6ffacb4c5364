// Preloaded into a supervisor. The kernel adds a child's CPU to its parent's, detached or not, once it is waited for.
const { subscribe } = require("node:diagnostics_channel");
const { writeFileSync } = require("node:fs");

const children = [];
subscribe("child_process", (message) => children.push(message.process));

process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  const uncounted = children.filter(({ pid, exitCode, signalCode }) => pid && exitCode === null && !signalCode).length;
  const report = { ownMs: (user + system) / 1000, children: children.length, uncounted };
  writeFileSync(process.env.BENCH_PROBE, JSON.stringify(report));
});
