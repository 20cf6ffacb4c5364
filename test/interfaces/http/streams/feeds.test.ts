import { once } from "node:events";
import { get } from "node:http";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { expect, onTestFinished, test } from "vitest";
import { EventBus } from "../../../../src/app/event-bus.js";
import { createParser } from "../../../../src/interfaces/client/sse.js";
import { CHUNK_BYTES } from "../../../../src/interfaces/http/streams/connections.js";
import { streamRoutes } from "../../../../src/interfaces/http/streams/index.js";

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

/** The routes over a history that the test writes, prunes and replaces. */
function rig(options = {}) {
  const listeners = new EventBus();
  const log = { events: [], last: 0, subscriptions: 0 };
  const polpo = {
    on(pattern, listener) {
      const off = listeners.on(pattern, listener);
      log.subscriptions++;
      return () => void (log.subscriptions-- && off());
    },
    status: { show: async () => ({ lastEvent: log.last }) },
    events: {
      async list({ after, limit }) {
        const page = log.events.filter(({ seq }) => seq > after).slice(0, limit);
        await new Promise(setImmediate);
        return page;
      },
    },
  };
  const streams = streamRoutes(polpo, options);
  onTestFinished(streams.close);
  const app = new Hono().route("/", streams.app).onError(({ code, message }, c) => c.json({ code, message }, 400));
  return {
    log,
    app,
    close: streams.close,
    tick: () => listeners.publish({ type: "orchestrator:tick", at: "now", data: {} }),
    store(count, { type = "log", message = "", isHeard = true } = {}) {
      for (let left = count; left > 0; left--) {
        const event = { seq: ++log.last, at: "now", type, data: { message } };
        log.events.push(event);
        if (isHeard) listeners.publish(event);
      }
    },
    async open(query = "", headers = {}) {
      const reader = (await app.request(`/events${query}`, { headers })).body.getReader();
      const parse = createParser();
      const client = { reader, heard: [], id: undefined, largest: 0, seqs: () => client.heard.map(({ seq }) => seq) };
      const until = async (seq) => {
        while (client.id !== String(seq)) {
          const { value } = await reader.read();
          client.largest = Math.max(client.largest, value.length);
          for (const { id, data } of parse(value)) {
            client.id = id ?? client.id;
            if (data) client.heard.push(JSON.parse(data));
          }
        }
        return client;
      };
      return Object.assign(client, { until });
    },
  };
}

test("a replay meets the live events with none missed or doubled", async () => {
  const { store, open } = rig();
  store(2500);
  const client = await open("?after=1", { "last-event-id": "7" });
  const reading = client.until(2700);
  for (let round = 0; round < 100; round++) await new Promise((resolve) => setImmediate(() => resolve(store(2))));
  expect((await reading).seqs()).toEqual(range(8, 2700));
});

test("a stalled client has nothing queued, and later catches up from the store", async () => {
  const { store, tick, open, log } = rig();
  const [stalled, brisk] = [await open(), await open()];
  await stalled.until(0);
  tick();
  for (let round = 1; round <= 10; round++) {
    store(100, { message: "x".repeat(10_000) });
    await brisk.until(round * 100);
  }
  expect(log.subscriptions).toBe(1);
  expect(brisk.seqs()).toEqual([undefined, ...range(1, 1000)]);

  // Of the 10 MB, whatever the server still held for the stalled client would show the old text.
  for (const event of log.events) event.data = { message: "y".repeat(10_000) };
  await stalled.until(1000);
  expect(stalled.seqs()).toEqual(range(1, 1000));
  const held = stalled.heard.filter(({ data }) => data.message.startsWith("x"));
  expect(held.length * 10_000).toBeLessThan(4 * 1024 * 1024);
  expect(stalled.largest).toBeLessThan(CHUNK_BYTES + 10_200);
});

test("a socket that is not read has one chunk waiting for it, however much is stored", async () => {
  const { store, app, open } = rig();
  const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const request = get(`http://127.0.0.1:${server.address().port}/events`);
  onTestFinished(() => void request.destroy());
  const [[socket]] = await Promise.all([once(server, "connection"), once(request, "response")]);

  const brisk = await open();
  for (let round = 1; round <= 15; round++) {
    store(200, { message: "x".repeat(10_000) });
    await brisk.until(round * 200);
  }
  await expect.poll(() => socket.writableNeedDrain).toBe(true);
  expect(socket.writableLength).toBeLessThan(3 * CHUNK_BYTES);
});

test("pruned events and a position from the future are told as gaps, whatever the filter", async () => {
  const { store, open, log } = rig();
  store(10);
  log.events.splice(0, 6);
  const late = await (await open("?after=2&types=log")).until(10);
  expect(late.heard[0]).toMatchObject({ type: "stream:gap", data: { reason: "pruned", after: 2, resumesAfter: 6 } });
  expect(late.seqs().slice(1)).toEqual(range(7, 10));

  const early = await open("?after=99");
  store(1);
  expect((await early.until(11)).heard).toMatchObject([
    { type: "stream:gap", data: { reason: "future", after: 99, resumesAfter: 10 } },
    { seq: 11 },
  ]);
});

test("a history that is replaced under an open stream is told as a gap", async () => {
  const { store, open, log } = rig();
  store(10);
  const client = await (await open()).until(10);
  Object.assign(log, { events: [], last: 0 });
  store(1);
  expect((await client.until(1)).heard).toMatchObject([{ data: { reason: "future", after: 10, resumesAfter: 1 } }]);
  store(1);
  expect((await client.until(2)).seqs()).toEqual([undefined, 2]);
});

test("events that another process stored arrive too", async () => {
  const { store, open } = rig();
  const client = await open();
  store(3, { isHeard: false });
  expect((await client.until(3)).seqs()).toEqual([1, 2, 3]);
});

test("a keep-alive moves a filtered client past what it did not want", async () => {
  const { store, open } = rig({ keepAliveMs: 20 });
  const client = await open("?types=task:*,mission:saved");
  store(1, { type: "task:fix" });
  store(5);
  expect((await client.until(6)).seqs()).toEqual([1]);
  expect(Buffer.from((await client.reader.read()).value).toString()).toBe(": keep-alive\n\n");
});

test("the cap counts open streams only, and closing ends them", async () => {
  const { app, open, close, log } = rig({ maxClients: 2 });
  await app.request("/events", { method: "HEAD" });
  await app.request("/events?after=x");
  const [first, second] = [await open(), await open()];
  expect(await (await app.request("/events")).json()).toMatchObject({ code: "unreachable", message: /2 open/ });
  await first.reader.cancel();
  await (await open()).until(0);
  await second.until(0);
  close();
  expect((await second.reader.read()).done).toBe(true);
  await expect.poll(() => log.subscriptions).toBe(0);
});

test.each([
  ["/events?types=task:creatd", 'Did you mean "task:created"?'],
  ["/events?type=log", 'Did you mean "types"?'],
  ["/events?after=-1", "expected an event's seq"],
  ["/tasks/a/transcript/stream?after=3", '"<attempt>:<index>"'],
])("%s is refused", async (path, hint) => {
  const reply = await (await rig().app.request(path)).json();
  expect(reply).toEqual({ code: "invalid_input", message: expect.stringContaining(hint) });
});
