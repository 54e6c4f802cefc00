import { LRUCache } from "lru-cache";
import { missing } from "../../agents/errors.js";
import { endedReason } from "../../operations/change-run.js";
import type { Services } from "../../operations/services.js";
import type { Snapshot } from "../../run/change.js";
import { PRIORITY } from "../../run/delivery.js";
import { hasEnded, sessionOf } from "../../run/run.js";
import { sleepingWait } from "../../run/waiting/wait-steps.js";
import { parseWholeEvent } from "../../session/whole.js";
import { decodeSlackText } from "../../slack/reading/incoming-text.js";
import { withDeadline } from "../../support/async.js";
import { undeliveredLines } from "../../view/progress/run-state.js";
import { waitWords } from "../../view/progress/waiting.js";
import { mask } from "../../view/text/mask.js";
import { permalink } from "../../view/words.js";
import { callsOf, denialsOf, outcomeOf, stateOf } from "./model/report.js";
import type { Report } from "./model/schemas.js";
import { Problem } from "./problems.js";
import { apiStore } from "./store.js";
import { DETAILS } from "./view.js";

const READ_MS = 10_000;
/** The answer is the last of the agent's messages, unless the session has been continued since. */
const LATEST_MESSAGES = 20;

/** By event id, so that a client that polls does not spend the reads that runs need. */
const answers = new LRUCache<string, string>({
  ttl: 60_000,
  maxSize: 10_000_000,
  sizeCalculation: (text) => text.length + 1,
});

/** A turn's end can be seen before its answer. The owner lists the events once more before it lets a run rest. */
async function mayYetAnswer(services: Services, { run, revision }: Snapshot): Promise<boolean> {
  if (hasEnded(run) || ["stopped", "failed"].includes(outcomeOf(run, []))) return false;
  return (
    (await apiStore(services).isLive(run.id)) || (await services.store.read(run.id))?.revision !== revision
  );
}

/** Only the session has the text. Undefined while it does not list it yet: an event is streamed first. */
async function answerOf(
  services: Services,
  snapshot: Snapshot,
  cancel: AbortSignal,
): Promise<string | null | undefined> {
  const { agents, timing } = services;
  const { run } = snapshot;
  const session = sessionOf(run);
  const { answer: id, through = 0 } = run.summary.recap ?? {};
  const mayChange = await mayYetAnswer(services, snapshot);
  // Until the last of a turn's messages has come, an earlier one passes for its answer.
  if (mayChange && (!id || services.sharedNow() < through / 1000 + timing.settleMs)) return undefined;
  if (!session || !id || run.clientRequest?.unsent) return null;
  if (answers.has(id)) return answers.get(id);
  const signal = withDeadline(cancel, READ_MS);
  const page = await agents
    .read({ priority: PRIORITY.result, signal }, () =>
      agents.client.beta.sessions.events.list(
        session,
        { types: ["agent.message"], order: "desc", limit: LATEST_MESSAGES },
        { signal },
      ),
    )
    .catch(missing)
    .catch((cause) => {
      const detail = "The run has finished, but Anthropic did not give its answer.";
      throw new Problem(503, "answer_unread", detail, { cause });
    });
  if (!page) return null;
  if (mayChange && page.data[0]?.id !== id) return undefined;
  const whole = parseWholeEvent(page.data.find((event) => event.id === id));
  if (whole) answers.set(id, mask(whole.text));
  return answers.get(id);
}

export async function reportOn(services: Services, snapshot: Snapshot, signal: AbortSignal): Promise<Report> {
  const { run } = snapshot;
  const { costCents, budgetCents, card } = run.summary;
  const current = stateOf(snapshot);
  const [records, files, answer] = await Promise.all([
    services.store.settled(run.id),
    apiStore(services).outputNames(run.id),
    current === "finished" ? answerOf(services, snapshot, signal) : null,
  ]);
  const settled = [...records.values()];
  const denials = denialsOf(run, settled);
  const state = answer === undefined ? "working" : current;
  const outcome = state === "finished" ? outcomeOf(run, denials) : null;
  const wait = sleepingWait(snapshot);
  const causes = [
    run.clientRequest?.unsent?.why ?? endedReason(run)?.sentence,
    wait && `It waits ${waitWords(wait)}.`,
    ...undeliveredLines(snapshot),
  ];
  return {
    id: run.id,
    state,
    outcome,
    detail: decodeSlackText([DETAILS[outcome ?? state], ...causes].filter(Boolean).join(" ")),
    answer: answer ?? null,
    cost_usd: costCents / 100,
    budget_usd: Number.isFinite(budgetCents) ? budgetCents / 100 : null,
    calls: callsOf(snapshot, settled),
    denials,
    files,
    url: card ? decodeSlackText(permalink(run, { channel: run.channel, ts: card })) : null,
  };
}
