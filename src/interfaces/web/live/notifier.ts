/** For state outside React: `subscribe` is for `useSyncExternalStore`, and `notify` says that the state has changed. */
export function createNotifier(): { subscribe(listener: () => void): () => void; notify(): void } {
  const listeners = new Set<() => void>();
  return {
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    notify() {
      for (const listener of listeners) listener();
    },
  };
}
