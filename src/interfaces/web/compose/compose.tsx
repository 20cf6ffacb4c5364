import "./compose.css";
import type { ReactNode } from "react";
import { ofType, useLive } from "../live/use-live.js";
import { Empty, Loaded, Page, Section } from "../parts/page.js";
import { href, useRoute } from "../shell/route.js";
import { Editor } from "./editor.js";
import { NEW_MISSION, Planner } from "./planner.js";

const NEWEST_DRAFTS = 30;

/** `#/missions/new`, or `#/missions/new/<id>` to edit a draft. */
export function Compose(): ReactNode {
  const [, , draftId] = useRoute();
  return <Composer key={draftId} draftId={draftId} />;
}

function Composer({ draftId }: { draftId?: string }): ReactNode {
  const live = useLive(
    draftId ?? "",
    async (client, signal) => {
      const [format, draft] = await Promise.all([
        import("./mission-text.js"),
        draftId ? client.missions.show({ id: draftId }, { signal }) : undefined,
      ]);
      return {
        format,
        draft,
        stored: draft?.source ?? (draft?.definition ? format.missionText(draft.definition) : ""),
      };
    },
    () => false,
    { isEdited: true },
  );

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
