// Named re-exports, so that a bundler can drop the rest of pi's index.
export { getModels, isContextOverflow } from "@mariozechner/pi-ai";
