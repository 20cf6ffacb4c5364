type Entries = Iterable<[string, string]> | Record<string, string>;

/**
 * Replaces the globals that would load Node's own HTTP client and web streams, which cost more than the rest of a
 * short run. The stand-ins do only what the apis marked `light` need, so this is for a process that runs nothing else.
 */
export function installLightGlobals(): void {
  const standIns = {
    Headers: LightHeaders,
    Response: LightResponse,
    Request: Absent,
    FormData: Absent,
    ReadableStream: Absent,
  };
  for (const [name, value] of Object.entries(standIns)) {
    Object.defineProperty(globalThis, name, { value, configurable: true, writable: true });
  }
}

/** The SDKs only ask whether a body is one of these. */
class Absent {
  constructor() {
    throw new Error("This api needs Node's own web classes, so it must not be marked as light.");
  }
}

/** `node:http` checks names and values as it sends them. */
class LightHeaders extends Map<string, string> {
  constructor(init: Entries = []) {
    super();
    for (const [name, value] of Symbol.iterator in init ? init : Object.entries(init)) this.append(name, value);
  }

  append(name: string, value: string): void {
    this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value);
  }

  override set(name: string, value: string): this {
    return super.set(name.toLowerCase(), String(value).trim());
  }

  // @ts-expect-error: where a Map gives undefined, Headers give null.
  override get(name: string): string | null {
    return super.get(name.toLowerCase()) ?? null;
  }

  override has(name: string): boolean {
    return super.has(name.toLowerCase());
  }

  override delete(name: string): boolean {
    return super.delete(name.toLowerCase());
  }
}

class LightResponse {
  readonly url = "";
  readonly status: number;
  readonly statusText: string;
  readonly ok: boolean;
  readonly headers: LightHeaders;
  readonly body: ReturnType<typeof lightBody> | null;

  constructor(
    chunks: AsyncGenerator<Uint8Array> | null,
    init: { status: number; statusText: string; headers: Entries },
  ) {
    this.status = init.status;
    this.statusText = init.statusText;
    this.ok = init.status >= 200 && init.status < 300;
    this.headers = new LightHeaders(init.headers);
    this.body = chunks && lightBody(chunks);
  }
}

function lightBody(chunks: AsyncGenerator<Uint8Array>) {
  const cancel = async (): Promise<void> => void (await chunks.return(undefined));
  return {
    [Symbol.asyncIterator]: () => chunks,
    getReader: () => ({ read: () => chunks.next(), cancel, releaseLock() {} }),
    cancel,
  };
}
