/** One server-sent event, in both forms. They share their bytes. */
export interface Frame {
  named: Uint8Array;
  unnamed: Uint8Array;
}

/** JSON holds no raw line break, so no text in `data` can start a field of its own. */
export function frame(name: string, id: string | number | undefined, data: unknown): Frame {
  const head = `event: ${name}\n`;
  const named = Buffer.from(`${head}${id === undefined ? "" : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`);
  return { named, unnamed: named.subarray(Buffer.byteLength(head)) };
}

export function eventFrame({ seq, at, type, data }: { seq?: number; at: string; type: string; data: unknown }): Frame {
  return frame(type, seq, { seq, at, type, data });
}
