/** The ratio up to which a cost counts as not having grown. */
export const FLAT = 1.1;

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** A row of the report. `base` is `[label, value]`. The target is at most `times` the base, or `most` in `unit`. */
export function row(label, value, unit, { base, times, most, note } = {}) {
  const ratio = base && value / base[1];
  const limits = [
    ...(times === undefined ? [] : [[`${times}x`, ratio <= times]]),
    ...(most === undefined ? [] : [[`${most} ${unit}`, value <= most]]),
  ];
  const verdict = limits.length > 0 && {
    target: `at most ${limits.map(([text]) => text).join(" and ")}`,
    holds: limits.every(([, holds]) => holds),
  };
  return { label, value, unit, base: base && { label: base[0], value: base[1] }, ratio, ...verdict, note };
}

/** Each case's samples. The cases take turns, so that a change in the machine's load falls on all. */
export async function inTurns(rounds, cases) {
  const samples = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, measure] of Object.entries(cases)) samples[name].push(...[await measure()].flat());
  }
  return samples;
}

export async function medians(rounds, cases) {
  return Object.fromEntries(Object.entries(await inTurns(rounds, cases)).map(([name, own]) => [name, median(own)]));
}
