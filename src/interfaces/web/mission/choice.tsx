import "./mission.css";
import type { ReactNode } from "react";

interface Props<T> {
  label: string;
  options: readonly T[];
  chosen: T;
  choose(option: NoInfer<T>): void;
}

/** A row of buttons, one of which is pressed. */
export function Choice<T extends string>({ label, options, chosen, choose }: Props<T>): ReactNode {
  return (
    <fieldset className="view-choice" aria-label={label}>
      {options.map((option) => (
        <button key={option} type="button" aria-pressed={option === chosen} onClick={() => choose(option)}>
          {option}
        </button>
      ))}
    </fieldset>
  );
}
