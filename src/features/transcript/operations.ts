import { readSession } from "../../agents/history.js";
import { retrieveSession } from "../../agents/sessions.js";
import type { Services } from "../../operations/services.js";
import { awaitsPerson, type CallRecord } from "../../run/calls/call.js";
import { PRIORITY } from "../../run/delivery.js";
import { type Run, sessionOf } from "../../run/run.js";
import { CLOCK_SKEW_MS } from "../../slack/history.js";
import { decodeSlackText, mentionedUsers } from "../../slack/reading/incoming-text.js";
import { auditStore } from "../../store/audit.js";
import type { RunStore } from "../../store/runs.js";
import { Refusal } from "../../support/errors.js";
import { tookEffect } from "../../view/requests/request.js";
import type { Recorded } from "./model.js";
import { transcriptHeading } from "./view/heading.js";
import { interventionsOf, type Logged } from "./view/interventions.js";
import { TRANSCRIPT } from "./view/replies.js";
import { createTranscriptWriter, type OwnRecords } from "./view/writer.js";

/** A run's whole record as Markdown, piece by piece. It is audited as `who`'s before any of it is given. */
export async function* transcriptOf(
  services: Services,
  snapshot: Recorded,
  who: string,
): AsyncGenerator<string> {
  const { agents, store } = services;
  const { run } = snapshot;
  const how = { priority: PRIORITY.result };
  const id = sessionOf(run);
  if (!id) throw new Refusal(TRANSCRIPT.noSession);
  const session = await retrieveSession(agents, id, how);
  if (!session) throw new Refusal(TRANSCRIPT.deleted);
  await store.audit(run, { action: "transcript", who, outcome: "requested" });

  const writer = createTranscriptWriter(await ownRecordsOf(services, snapshot));
  const requester =
    run.requesterName ?? (run.requester && ((await nameOf(services, run.requester)) ?? run.requester));
  yield transcriptHeading(snapshot, session.costCents, requester);
  for await (const happening of readSession(agents, id, how)) yield writer.write(happening);
  yield writer.end();
}

/** Undefined if it cannot be had, as on a command line with no Slack token. The id then stands in. */
async function nameOf({ env, people }: Services, user: string): Promise<string | undefined> {
  return env.slackBotToken ? (await people.user(user).catch(() => undefined))?.name : undefined;
}

/** The session knows what was decided, but only our records know when and by whom. */
async function ownRecordsOf(services: Services, { run, calls, isExpired }: Recorded): Promise<OwnRecords> {
  const { store } = services;
  const records = [...new Map([...calls, ...(await store.settled(run.id))]).values()];
  const interventions = interventionsOf(await logOf(store, run), records);
  const names = new Map<string, string | undefined>();
  for (const user of new Set(interventions.flatMap(({ words }) => mentionedUsers(words))))
    names.set(user, await nameOf(services, user));
  const callsThat = (is: (record: CallRecord) => boolean): Set<string> =>
    new Set(records.filter(is).map(({ call }) => call));
  return {
    coordinator: run.agentName ?? run.agent,
    interventions: interventions.map((each) => ({
      ...each,
      words: decodeSlackText(each.words, (user) => names.get(user)),
    })),
    lacksRecords: isExpired,
    undecided: callsThat(awaitsPerson),
    confirmed: callsThat((record) => record.step === "confirm" && tookEffect(record)),
  };
}

async function logOf(store: RunStore, run: Run): Promise<Logged[]> {
  const log: Logged[] = [];
  for await (const row of auditStore(store).rows(Math.max(0, Math.floor(run.createdAt) - CLOCK_SKEW_MS))) {
    const { at = "", action = "", who = "", outcome = "", call, tool } = row;
    if (row.run === run.id) log.push({ atMs: Date.parse(at), action, who, outcome, call, tool });
  }
  return log;
}
