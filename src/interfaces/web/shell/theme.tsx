import { type ReactNode, useState } from "react";
import { keep, recall } from "../live/storage.js";

const THEMES = { system: "System", light: "Light", dark: "Dark" };

/** Applies the theme that this browser last chose. */
export function restoreTheme(): void {
  document.documentElement.dataset.theme = recall("localStorage", "theme") ?? "system";
}

export function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(document.documentElement.dataset.theme);
  function choose(chosen: string): void {
    document.documentElement.dataset.theme = chosen;
    keep("localStorage", "theme", chosen);
    setTheme(chosen);
  }
  return (
    <select className="theme" aria-label="Theme" value={theme} onChange={({ target }) => choose(target.value)}>
      {Object.entries(THEMES).map(([value, name]) => (
        <option key={value} value={value}>
          {name}
        </option>
      ))}
    </select>
  );
}
