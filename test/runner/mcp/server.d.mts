import type { Server } from "@modelcontextprotocol/sdk/server/index.js";

export function createServer(): Server;
