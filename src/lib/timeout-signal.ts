/**
 * Aborts with `signal`, or after `ms`. Node 20 garbage-collects an `AbortSignal.timeout` that only `AbortSignal.any` holds,
 * and it then never fires.
 */
export function signalWithTimeout(ms: number, signal?: AbortSignal): AbortSignal {
  const timeout = AbortSignal.timeout(ms);
  // A timeout that has a listener is kept until it fires.
  timeout.addEventListener("abort", () => {}, { once: true });
  return signal ? AbortSignal.any([signal, timeout]) : timeout;
}
