// Over HTTP/1.1 a browser opens six connections to a server, for all its tabs together. So a page holds none of its own.

import { callListener } from "../../../domain/events/listening.js";
import { type Client, createClient } from "../../client/index.js";
import { pollTranscript } from "./poll-transcript.js";
import { watchedFetch } from "./requests.js";
import { SharedStream } from "./shared-stream.js";
import { keyOf } from "./storage.js";

/** A client whose `on` hears every event, whatever its pattern. */
export function createPageClient(url: string, token: string): Client {
  const own = createClient({ url, token, fetch: watchedFetch });
  // Browsers offer locks only over HTTPS and on loopback. Elsewhere each tab in view has one stream.
  const client = "locks" in navigator ? withStream(own, new SharedStream(own, keyOf(`stream ${token}`))) : own;
  client.tasks.follow = (input, options) => pollTranscript(client, input, options?.signal);
  return client;
}

function withStream(own: Client, stream: SharedStream): Client {
  return {
    ...own,
    on: (_, listener) => stream.onEvent((event) => callListener(listener, event)),
    onGap: stream.onGap,
    onConnection: stream.onConnection,
    get connection() {
      return stream.connection;
    },
    close() {
      stream.leave();
      own.close();
    },
  };
}
