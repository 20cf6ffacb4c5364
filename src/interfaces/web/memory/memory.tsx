import type { ReactNode } from "react";
import { Page } from "../parts/page.js";

export function Memory(): ReactNode {
  return <Page title="Memory"></Page>;
}
