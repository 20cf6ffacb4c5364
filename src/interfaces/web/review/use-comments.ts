// Comments stay in this browser until they are sent, through reloads and in every tab.
import { useSyncExternalStore } from "react";
import * as z from "zod/mini";
import { createNotifier } from "../live/notifier.js";
import { keep, recall } from "../live/storage.js";
import { type Comment, commentSchema } from "./comments.js";

/** Also holds what the browser's storage has no room for. */
const known = new Map<string, Comment[]>();
const { subscribe, notify } = createNotifier();

addEventListener("storage", () => {
  known.clear();
  notify();
});

/** `about` is the id of a task or a mission. */
export function useComments(about: string): Comment[] {
  return useSyncExternalStore(subscribe, () => commentsOn(about));
}

export function changeComments(about: string, change: (comments: Comment[]) => Comment[]): void {
  const comments = change(commentsOn(about));
  known.set(about, comments);
  keep("localStorage", `comments-${about}`, comments.length > 0 ? JSON.stringify(comments) : undefined);
  notify();
}

/** One that was written or changed while the others were on their way stays. */
export function forgetSent(about: string, sent: Comment[]): void {
  changeComments(about, (all) => all.filter(({ id, text }) => !sent.some((one) => one.id === id && one.text === text)));
}

function commentsOn(about: string): Comment[] {
  const comments = known.get(about) ?? stored(about);
  known.set(about, comments);
  return comments;
}

function stored(about: string): Comment[] {
  try {
    return z.array(commentSchema).parse(JSON.parse(recall("localStorage", `comments-${about}`) ?? "[]"));
  } catch {
    return [];
  }
}
