import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import type { InspectionEvent } from "xstate";
import { Feed } from "./feed.js";
import { PAGE, pageHeaders } from "./page.js";
import { Viewer } from "./viewer.js";

export interface Relay {
  /** The page, with its token. The same address under `ws:` is the socket. */
  url: string;
  /** For the library's `inspect` option, which has redacted what it passes. */
  inspect(event: InspectionEvent): void;
  close(): Promise<void>;
}

const LOOPBACK = "127.0.0.1";
export const MAX_VIEWERS = 8;
/** Viewers have nothing to say. This leaves room for the socket's own frames. */
const MAX_INCOMING_BYTES = 1024;
const GOING_AWAY = 1001;
/** For viewers to take the last messages. */
const GRACE_MS = 500;

/** Serves the live charts to this machine alone, on a free port, under a token that ends with it. */
export async function openRelay(): Promise<Relay> {
  const token = randomBytes(24).toString("hex");
  const viewers = new Set<Viewer>();
  const feed = new Feed((message) => {
    for (const viewer of viewers) viewer.send(message);
  });

  const server = createServer((request, response) => {
    const refused = refusal(request, token);
    if (refused) response.writeHead(refused.status, { "content-type": "text/plain" }).end(refused.reason);
    else response.writeHead(200, pageHeaders(String(request.headers.host))).end(PAGE);
  });
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_INCOMING_BYTES,
    verifyClient({ req }, decide) {
      const full = viewers.size >= MAX_VIEWERS ? { status: 503, reason: "Too many viewers. Close one." } : undefined;
      const refused = refusal(req, token) ?? full;
      decide(!refused, refused?.status, refused?.reason);
    },
  });
  server.on("upgrade", (request, stream, head) =>
    sockets.handleUpgrade(request, stream, head, (socket) => {
      const viewer = new Viewer(socket, feed.replay());
      viewers.add(viewer);
      socket.on("error", () => socket.terminate()).on("close", () => viewers.delete(viewer));
    }),
  );
  await once(server.listen(0, LOOPBACK), "listening");

  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/?token=${token}`,
    inspect: (event) => feed.inspect(event),
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      for (const socket of sockets.clients) socket.close(GOING_AWAY);
      const cutOff = setTimeout(() => {
        for (const socket of sockets.clients) socket.terminate();
      }, GRACE_MS);
      await closed;
      clearTimeout(cutOff);
    },
  };
}

function refusal(request: IncomingMessage, token: string): { status: number; reason: string } | undefined {
  const { host = "", origin } = request.headers;
  if (![LOOPBACK, "localhost"].some((name) => host === `${name}:${request.socket.localPort}`)) {
    return { status: 403, reason: "The inspector answers only under its own address." };
  }
  // Only browsers send an origin.
  if (origin !== undefined && origin !== `http://${host}`) {
    return { status: 403, reason: "Pages of other sites may not use the inspector." };
  }
  const [given, wanted] = [Buffer.from(request.url ?? ""), Buffer.from(`/?token=${token}`)];
  if (given.length !== wanted.length || !timingSafeEqual(given, wanted)) {
    return { status: 401, reason: "Open the whole link that polpo printed. Each start makes a new one." };
  }
  return request.method === "GET" ? undefined : { status: 405, reason: "The inspector takes only GET." };
}
