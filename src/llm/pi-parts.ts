import type { Api, AssistantMessage, KnownProvider, Model } from "@mariozechner/pi-ai";

type PiIndex = typeof import("./pi-index.js");

/** The entries of pi's model table for one of its providers. */
export async function tableModels(provider: string): Promise<Model<Api>[]> {
  const getModels = await loadPart("models.js", "getModels");
  return getModels(provider as KnownProvider);
}

/** Whether `errorMessage` is how some provider says that the context window is full. */
export async function saysOverflow(errorMessage: string): Promise<boolean> {
  const isContextOverflow = await loadPart("utils/overflow.js", "isContextOverflow");
  return isContextOverflow({ stopReason: "error", errorMessage } as AssistantMessage);
}

/**
 * pi exports these only through its index, which also loads typebox. Its version is pinned, so the file
 * beside the index is imported instead. A bundle with no pi installed next to it falls back to the index.
 */
async function loadPart<Name extends keyof PiIndex>(file: string, name: Name): Promise<PiIndex[Name]> {
  try {
    const part: Pick<PiIndex, Name> = await import(new URL(file, import.meta.resolve("@mariozechner/pi-ai")).href);
    return part[name];
  } catch {
    return (await import("./pi-index.js"))[name];
  }
}
