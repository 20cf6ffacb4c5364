const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A wrapper such as npm passes on a Ctrl-C that the terminal has already delivered. That is not a second one. */
const ECHO_MS = 100;

export interface Signals {
  /** Aborts on the first signal, with its name as the reason. */
  stopping: AbortSignal;
  release(): void;
}

/** The first signal asks for an orderly stop. A later Ctrl-C ends the process at once. */
export function watchSignals(): Signals {
  const controller = new AbortController();
  let firstAt = 0;
  const release = (): void => {
    for (const name of SIGNALS) process.off(name, onSignal);
  };
  const onSignal = (name: NodeJS.Signals): void => {
    if (!controller.signal.aborted) {
      firstAt = performance.now();
      controller.abort(name);
    } else if (name === "SIGINT" && performance.now() - firstAt > ECHO_MS) {
      release();
      process.kill(process.pid, name);
    }
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  return { stopping: controller.signal, release };
}
