const RANDOM_RANGE = 36 ** 4;
let last = { time: 0, serial: 0 };

/** A short id that sorts by creation time and is safe as a file name, such as `t_mjl3k2a1x9f0`. */
export function newId(prefix: string): string {
  const time = Date.now();
  if (time > last.time) last = { time, serial: Math.floor((Math.random() * RANDOM_RANGE) / 2) };
  else if (++last.serial >= RANDOM_RANGE) last = { time: last.time + 1, serial: 0 };
  return `${prefix}_${last.time.toString(36).padStart(8, "0")}${last.serial.toString(36).padStart(4, "0")}`;
}

/** Whether `text` can name a stored record. Anything else must never reach a path or a query. */
export function isId(text: string): boolean {
  return /^[a-z0-9][a-z0-9_-]{0,63}$/.test(text);
}

/** The id of a task's nth run (`r`), conversation (`s`), approval (`a`), message (`n`) or batch (`b`). Pure, for the machines. */
export function childId(taskId: string, kind: "r" | "s" | "a" | "n" | "b", serial: number): string {
  return `${taskId}-${kind}${serial}`;
}

export function taskIdOf(id: string): string {
  return id.replace(/-[rsanb]\d+$/, "");
}
