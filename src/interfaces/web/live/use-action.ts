import { useState } from "react";

export interface Action {
  isBusy: boolean;
  error?: unknown;
  /** Resolves with whether it succeeded. */
  run(work: () => Promise<unknown>): Promise<boolean>;
}

/** The state of something that a person asked for. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false });
  async function run(work: () => Promise<unknown>): Promise<boolean> {
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
      return true;
    } catch (error) {
      setState({ isBusy: false, error });
      return false;
    }
  }
  return { ...state, run };
}
