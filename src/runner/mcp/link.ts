import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";

export const MAX_MESSAGE_BYTES: number = 10 * 1024 * 1024;

/** The way to one server. */
export interface Link {
  transport: Transport;
  /** Asks the server to end, and resolves when it has. */
  leave(): Promise<unknown>;
}

/** Hears that no reply will come to the request under way, nor, if `isFinal`, to any other. */
export type OnBreak = (why: string, isFinal: boolean) => void;
