import { type Config, orchestratorModelOf } from "../../domain/config/config.js";
import type { Env, ModelSpec } from "../../domain/config/model.js";
import type { ProjectPaths } from "../../domain/config/paths.js";
import type { Ledger } from "../../domain/ports/ledger.js";
import { type Allowance, createAdmission } from "../../domain/spend/allowance.js";
import { PolpoError } from "../../lib/errors.js";
import { createRedactor, type Redactor } from "../../lib/redact.js";
import { iso } from "../../lib/time.js";
import { createGateway, type Gateway } from "../../llm/gateway.js";
import { resolveModel } from "../../llm/models.js";
import { knownSecrets } from "../../services/secrets.js";
import type { Invoke } from "../registry.js";
import type { Turn } from "./turn.js";

/** A person is waiting, so an outage is reported soon. */
const PATIENCE_MS = 10_000;
const MAX_SILENCE_MS = 120_000;

export interface ChatContext {
  invoke: Invoke;
  config: Config;
  paths: ProjectPaths;
  env: Env;
  openLedger(): Promise<Ledger>;
  onError(error: unknown): void;
}

export function redactorOf(context: ChatContext): Redactor {
  return createRedactor(knownSecrets(context));
}

/** The orchestrator's model, called from this process. The ledger needs no lock. */
export async function openModel(context: ChatContext, turn: Turn): Promise<{ spec: ModelSpec; gateway: Gateway }> {
  const { settings, providers } = context.config;
  const model = await resolveModel(
    orchestratorModelOf(settings),
    providers,
    context.env,
    settings.orchestratorReasoning,
  );
  const ledger = await context.openLedger();
  let isMidReply = false;
  let heldMs = 0;
  const inner = createGateway({
    model,
    ledger,
    redactor: turn.redactor,
    outageTimeoutMs: Math.min(settings.outageTimeout, PATIENCE_MS),
    streamIdleMs: Math.min(settings.staleThreshold / 2, MAX_SILENCE_MS),
    scope: {},
    async admit() {
      await createAdmission(ledger, (await context.invoke("chat.allowance", {})) as Allowance, model.spec)();
      if (isMidReply) turn.announce("[The reply broke off, and starts again.]");
      isMidReply = false;
    },
    onText(text) {
      turn.say(text, { opens: !isMidReply });
      isMidReply = true;
    },
    onWait(wait) {
      heldMs += wait ? wait.until - Date.now() : 0;
      if (!wait || heldMs <= 2 * PATIENCE_MS) return;
      const until = iso(wait.until);
      throw new PolpoError("unreachable", `${model.spec.ref} asks to wait until ${until}: ${wait.reason}`);
    },
  });
  const complete: Gateway["complete"] = async (request, options) => {
    [isMidReply, heldMs] = [false, 0];
    const reply = await inner.complete(request, { ...options, purpose: "chat" });
    const { input, cacheRead, cacheWrite, output } = reply.usage;
    turn.usage.input += input + cacheRead + cacheWrite;
    turn.usage.output += output;
    return reply;
  };
  return { spec: model.spec, gateway: { ...inner, complete } };
}
