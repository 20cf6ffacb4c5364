import "./compose.css";
import { type ReactNode, useState } from "react";
import { ofType, useLive } from "../live/use-live.js";
import { Empty, Loaded, Page, Section } from "../parts/page.js";
import { href, navigate, useRoute } from "../shell/route.js";
import { Editor } from "./editor.js";
import { Findings } from "./findings.js";
import { NEW_MISSION, Planner } from "./planner.js";
import type { Stored } from "./submit.js";
import { keep } from "./use-kept.js";

const NEWEST_DRAFTS = 30;

/** `#/missions/new`, or `#/missions/new/<id>` to edit a draft. */
export function Compose(): ReactNode {
  const [, , draftId] = useRoute();
  return <Desk key={draftId} draftId={draftId} />;
}

function Desk({ draftId }: { draftId?: string }): ReactNode {
  const [warned, setWarned] = useState<Stored>();
  const live = useLive(
    draftId ?? "",
    async (client, signal) => {
      const [format, draft] = await Promise.all([
        import("./mission-text.js"),
        draftId ? client.missions.show({ id: draftId }, { signal }) : undefined,
      ]);
      return { format, draft, stored: draft?.definition ? format.missionText(draft.definition) : "" };
    },
    () => false,
    { isEdited: true },
  );

  function leave(mission: Stored): void {
    if (!draftId) keep("goal", undefined);
    if (mission.warnings.length > 0) setWarned(mission);
    else if (location.hash.startsWith(href("missions", "new"))) navigate(...placeOf(mission));
  }

  if (warned) {
    const verb = warned.status === "draft" ? "Saved" : warned.status === "scheduled" ? "Scheduled" : "Started";
    return (
      <Page title={`${verb}, with warnings`}>
        <Findings tone="warn" lines={warned.warnings} />
        <p>
          <a className="button primary" href={href(...placeOf(warned))}>
            Go to {warned.name}
          </a>
        </p>
      </Page>
    );
  }
  return (
    <Page title={draftId ? "Edit a draft" : "New mission"}>
      {!draftId && <Planner />}
      <Loaded live={live}>
        {({ format, draft, stored }) =>
          draft && draft.status !== "draft" ? (
            <Empty>
              Only a draft can be edited. <a href={href("missions", draft.missionId)}>Go to {draft.name}</a>.
            </Empty>
          ) : (
            <Editor
              format={format}
              textKey={draft ? `mission:${draft.missionId}` : NEW_MISSION}
              stored={stored}
              draftId={draft?.missionId}
              onStored={leave}
            />
          )
        }
      </Loaded>
      {!draftId && <Drafts />}
    </Page>
  );
}

function Drafts(): ReactNode {
  const { data = [] } = useLive(
    "drafts",
    (client, signal) => client.missions.list({ status: "draft" }, { signal }),
    ofType("mission:"),
  );
  if (data.length === 0) return null;
  return (
    <Section title="Edit a draft">
      <ul className="plain row">
        {data
          .slice(-NEWEST_DRAFTS)
          .toReversed()
          .map(({ id, name }) => (
            <li key={id}>
              <a className="button draft" href={href("missions", "new", id)}>
                {name}
              </a>
            </li>
          ))}
      </ul>
    </Section>
  );
}

function placeOf({ id, status }: Stored): string[] {
  return status === "scheduled" ? ["schedules"] : ["missions", id];
}
