import { useEffect, useState } from "react";

/** The time, anew each second while `isRunning`. */
export function useNow(isRunning = true): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = isRunning ? setInterval(() => setNow(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [isRunning]);
  return now;
}
