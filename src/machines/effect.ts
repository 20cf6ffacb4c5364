import { fromPromise, type PromiseActorLogic } from "xstate";

/** Names an effect that `src/actors` supplies. Unsupplied, it waits, so a bare machine can be drawn and stepped. */
export function effect<Output, Input = undefined>(): PromiseActorLogic<Output, Input> {
  return fromPromise<Output, Input>(() => new Promise(() => {}));
}
