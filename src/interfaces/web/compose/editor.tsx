import { type ReactNode, useEffect, useMemo, useRef } from "react";
import { NO_LONGER_A_DRAFT } from "../../../domain/refusals.js";
import { messageOf } from "../../../lib/errors.js";
import { type MissionInput, PolpoError } from "../../client/index.js";
import { useServer } from "../live/context.js";
import { useAction } from "../live/use-action.js";
import { Empty, Section } from "../parts/page.js";
import { navigateLater } from "../shell/route.js";
import { attachedTo, detach } from "../steer/attachments.js";
import { tell } from "../steer/outcome.js";
import { Clash, clashIn } from "./clash.js";
import { Findings } from "./findings.js";
import type * as Format from "./mission-text.js";
import { Outline, TestChanges } from "./outline.js";
import { titlesWith } from "./plan-facts.js";
import { type Submission, submit } from "./submit.js";
import { keep, useKept } from "./use-kept.js";
import { useSettled } from "./use-settled.js";

interface Props {
  format: typeof Format;
  textKey: string;
  /** The text until something is typed. */
  stored: string;
  draftId?: string;
}

export function Editor({ format, textKey, stored, draftId }: Props): ReactNode {
  const { client } = useServer();
  const [text = stored, setText] = useKept(textKey);
  const [warnings, setWarnings] = useKept(`${textKey}:warnings`);
  const settled = useSettled(text);
  const reading = useMemo(() => format.readMission(settled), [format, settled]);
  const { isBusy, error, run } = useAction(text);
  const lastIntent = useRef<Submission["intent"]>("save");
  const box = useRef<HTMLTextAreaElement>(null);
  const outcome = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (error) outcome.current?.scrollIntoView({ block: "nearest" });
  }, [error]);
  const isEmpty = text.trim() === "";
  const isScheduled = reading.problem === undefined && Boolean(reading.value.schedule);

  function goTo(offset: number): void {
    const area = box.current;
    if (!area) return;
    area.focus();
    area.setSelectionRange(offset, `${text}\n`.indexOf("\n", offset));
    area.scrollTop = (area.scrollHeight * (lineAt(text, offset) - 4)) / lineAt(text, text.length);
  }

  function send(intent: Submission["intent"], { replace = false, asNew = false } = {}): void {
    const typed = format.readMission(text);
    if (typed.problem !== undefined) {
      goTo(typed.offset);
      return;
    }
    // A plan that arrived just as the person clicked has not been seen.
    const seen = reading.problem === undefined ? titlesWith(reading.value, "allowTestChanges") : [];
    if (intent === "start" && titlesWith(typed.value, "allowTestChanges").some((title) => !seen.includes(title)))
      return;
    lastIntent.current = intent;
    const go = navigateLater();
    void run(async () => {
      const source = format.withAttachments(text, attachedTo(textKey));
      const now = format.readMission(source);
      if (now.problem !== undefined) throw new Error(now.problem);
      const definition = now.value as MissionInput;
      const mission = await submit(client, {
        intent,
        definition,
        source,
        replace,
        draftId: asNew ? undefined : draftId,
      });
      setText(undefined);
      setWarnings(undefined);
      detach(textKey);
      if (!draftId) keep("goal", undefined);
      tell(mission.id, { warnings: mission.warnings });
      go(
        ...(mission.status === "scheduled" && mission.warnings.length === 0 ? ["schedules"] : ["missions", mission.id]),
      );
    });
  }

  function addSchedule(): void {
    const now = format.readMission(text);
    if (now.problem !== undefined) goTo(now.offset);
    else setText(format.withSchedule(text));
  }

  const clash = clashIn(error);
  const isDraftGone =
    draftId && error instanceof PolpoError && (error.code === "not_found" || error.message.includes(NO_LONGER_A_DRAFT));
  const isIdle = !isBusy && !isEmpty;
  const onPlace = (path: string) => goTo(format.offsetOf(text, path));
  return (
    <div className="columns">
      <Section title="Mission">
        <label className="field">
          <span>As YAML or JSON</span>
          <textarea
            ref={box}
            className="mission-text"
            rows={16}
            wrap="off"
            spellCheck={false}
            autoCapitalize="off"
            readOnly={isBusy}
            value={text}
            onChange={(event) => {
              setText(event.target.value);
              setWarnings(undefined);
            }}
          />
        </label>
        {reading.problem === undefined && <TestChanges mission={reading.value} />}
        <div className="row">
          <button type="button" className="primary" disabled={!isIdle} onClick={() => send("start")}>
            {isScheduled ? "Schedule it" : "Start"}
          </button>
          <button type="button" disabled={!isIdle} onClick={() => send("save")}>
            Save as a draft
          </button>
          {!isScheduled && (
            <button type="button" disabled={!isIdle} onClick={addSchedule}>
              Add a schedule
            </button>
          )}
        </div>
        <div className="stack" ref={outcome}>
          {error !== undefined && !clash && (
            <Findings tone="bad" lines={messageOf(error).split("\n")} onPlace={onPlace} />
          )}
          {clash && <Clash {...clash} onReplace={() => send(lastIntent.current, { replace: true })} />}
          {isDraftGone && (
            <p>
              <button type="button" onClick={() => send("save", { asNew: true })}>
                Save this text as a new draft
              </button>
            </p>
          )}
        </div>
        {warnings && <Findings tone="warn" lines={warnings.split("\n")} onPlace={onPlace} />}
      </Section>
      <Section title="Outline">
        {settled.trim() === "" ? (
          <Empty>Plan a mission, pick a template or paste one. Its tasks and checks will show here.</Empty>
        ) : reading.problem === undefined ? (
          <Outline mission={reading.value} />
        ) : (
          <p className="notice findings" data-tone="bad" role="status">
            <button type="button" onClick={() => goTo(reading.offset)}>
              Line {lineAt(settled, reading.offset)}
            </button>{" "}
            {reading.problem}
          </p>
        )}
      </Section>
    </div>
  );
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}
