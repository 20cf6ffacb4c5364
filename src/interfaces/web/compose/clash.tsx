import type { ReactNode } from "react";
import { type Namesake, namesakeIn } from "../../../domain/refusals.js";
import { PolpoError } from "../../client/index.js";
import { ofType, useLive } from "../live/use-live.js";
import { href } from "../shell/route.js";

export function clashIn(error: unknown): Namesake | undefined {
  return error instanceof PolpoError && error.code === "conflict" ? namesakeIn(error.message) : undefined;
}

/** Asks before a namesake is given up, and says what that loses. It goes once the namesake has ended. */
export function Clash({ name, id, onReplace }: Namesake & { onReplace(): void }): ReactNode {
  const { data: status } = useLive(
    id,
    async (client, signal) => {
      const all = id.startsWith("m_") ? client.missions.list({}, { signal }) : client.schedules.list({}, { signal });
      const rival = (await all).find((one) => one.id === id);
      if (!rival || rival.status === "ended") return "gone";
      return "runs" in rival ? "schedule" : rival.status;
    },
    ofType("mission:", "schedule:"),
  );
  if (status !== "active" && status !== "draft" && status !== "schedule") return null;
  const [what, loss] = {
    active: ["A running mission", "aborts it and cancels its unfinished tasks"],
    draft: ["A draft", "deletes it"],
    schedule: ["A schedule", "ends it for good"],
  }[status];
  return (
    <div className="notice stack" data-tone="warn" role="alert">
      <p>
        <a href={status === "schedule" ? href("schedules") : href("missions", id)}>{what}</a> is already named “{name}”.
        Rename this one, or replace that one, which {loss}.
      </p>
      <p>
        <button type="button" className="danger" onClick={onReplace}>
          Replace it
        </button>
      </p>
    </div>
  );
}
