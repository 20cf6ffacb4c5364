// Measures a mission's time and the server's memory with and without stream clients. Run `npm run build` first.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { get } from "node:http";
import { availableParallelism, loadavg } from "node:os";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { createClient } from "../../dist/client.js";
import { loadModelServer } from "../demo/server.mjs";
import { BIN, megabytesOf } from "./processes.mjs";
import { newProject } from "./project.mjs";

const number = (fallback) => ({ type: "string", default: String(fallback) });
const { values } = parseArgs({ options: { clients: number(200), tasks: number(20), rounds: number(5) } });
const [clients, tasks, rounds] = [values.clients, values.tasks, values.rounds].map(Number);
if (![clients, tasks, rounds].every((count) => Number.isInteger(count) && count > 0)) {
  console.error("--clients, --tasks and --rounds take whole numbers from 1.");
  process.exit(2);
}

const model = await (await loadModelServer()).startModelServer(() => "The work is complete.");
const samples = [];
// The two cases take turns, so that a change in the machine's load falls on both.
for (let round = 0; round < rounds; round++) for (const count of [0, clients]) samples.push(await measure(count));
await model.close();

console.log(`${tasks} tasks, ${rounds} rounds, Node ${process.version}, ${availableParallelism()} cores`);
console.log(`Load average ${loadavg()[0].toFixed(1)}. Median (least to most):`);
for (const count of [0, clients]) {
  const own = samples.filter((sample) => sample.count === count);
  console.log(`${count} clients: mission ${spread(own, "seconds", 2)} s, server RSS ${spread(own, "megabytes", 0)} MB`);
}

async function measure(count) {
  const dir = newProject(model);
  const args = [BIN, "serve", "--port", "0", "--json", "--dir", dir];
  const server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "pipe"] });
  const complaints = text(server.stderr);
  const exited = once(server, "exit");
  const streams = [];
  try {
    const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    if (line === undefined) throw new Error(`polpo serve ended: ${await complaints}`);
    const address = JSON.parse(line);
    for (let index = 0; index < count; index++) streams.push(await listen(address, index === 0));
    const list = Array.from({ length: tasks }, (_, index) => ({ title: `Task ${index}`, description: "Report." }));
    const start = performance.now();
    const report = await createClient(address).missions.run({ name: "bench", tasks: list });
    const seconds = (performance.now() - start) / 1000;
    if (report.status !== "completed") throw new Error(`The mission is ${report.status}.`);
    await Promise.all(streams.slice(1).map(({ heardTheEnd }) => heardTheEnd));
    return { count, seconds, megabytes: megabytesOf(server.pid) };
  } finally {
    for (const { request } of streams) request.destroy();
    server.kill();
    await exited;
  }
}

async function listen({ url, token }, isStalled) {
  const request = get(new URL("/api/v1/events", url), { agent: false, headers: { authorization: `Bearer ${token}` } });
  const [response] = await once(request, "response");
  if (response.statusCode !== 200) throw new Error(`A stream was refused with status ${response.statusCode}.`);
  if (isStalled) return { request };
  const heardTheEnd = new Promise((resolve) => {
    let tail = "";
    response.on("data", (bytes) => {
      tail = tail.slice(-30) + bytes;
      if (tail.includes("event: mission:completed")) resolve();
    });
  });
  return { request, heardTheEnd };
}

function spread(own, field, digits) {
  const sorted = own.map((sample) => sample[field]).sort((a, b) => a - b);
  const [least, median, most] = [0, sorted.length >> 1, -1].map((index) => sorted.at(index).toFixed(digits));
  return `${median} (${least} to ${most})`;
}
