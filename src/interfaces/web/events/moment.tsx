import type { ReactNode } from "react";

const TODAY = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const OTHER_DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** An ISO time in the reader's zone. Today's goes without its date. */
export function Moment({ at }: { at: string }): ReactNode {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return <time dateTime={at}>{(isToday ? TODAY : OTHER_DAY).format(date)}</time>;
}
