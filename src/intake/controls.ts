import { channelPolicy } from "../policy/channel.js";
import { peopleIn, termsOf } from "../policy/terms.js";
import type { Change, Snapshot } from "../run/change.js";
import { automaticMessage, note, stamp } from "../run/commands.js";
import { type Author, isUnsent, type Run } from "../run/records.js";
import { MAIN } from "../session/state.js";
import { PlainError } from "../support/errors.js";
import { safe } from "../view/blocks.js";
import { mention, usd } from "../view/words.js";
import {
  authorise,
  authoriseAmong,
  dailyCapReason,
  haltedReason,
  lookUp,
  recorded,
  refuse,
} from "./access.js";
import { EXPIRED, type Intake } from "./context.js";
import { budgetFor } from "./start.js";

/** A second Stop on a workflow this soon is a double click. Later, the coordinator may have ignored the first. */
const REPEAT_MS = 15_000;

/** Changes a run that has not ended. `decide` may throw a refusal, or find that there is nothing to do. */
async function control(
  intake: Intake,
  runId: string,
  decide: (snapshot: Snapshot) => Change | undefined,
  once?: string[],
): Promise<void> {
  const result = await intake.transactions.update(
    runId,
    (snapshot) => {
      if (snapshot.run.ended) throw new PlainError(snapshot.run.ended);
      return { change: decide(snapshot) };
    },
    once,
  );
  if (!result) throw new PlainError(EXPIRED);
}

async function stopper(intake: Intake, run: Run, user: string): Promise<Author> {
  const { id, name } = await authorise(intake, run, user, "stop");
  return { id, name };
}

export async function stopRun(intake: Intake, run: Run, user: string): Promise<void> {
  const by = await stopper(intake, run, user);
  await control(intake, run.id, ({ inbox }) => {
    // A second press adds nothing, unless something was typed since the first.
    const isRepeat = inbox.findLast(({ type }) => type === "stop" || type === "message")?.type === "stop";
    return {
      put: isRepeat ? [] : [{ type: "stop", ...stamp(), by }],
      audit: [{ action: "stop", who: user, outcome: "run" }],
    };
  });
}

export async function closeRun(intake: Intake, run: Run, user: string): Promise<void> {
  const by = await stopper(intake, run, user);
  await control(intake, run.id, ({ inbox }) =>
    inbox.some(({ type }) => type === "close")
      ? undefined
      : {
          put: [
            { type: "stop", ...stamp(), by },
            { type: "close", ...stamp(), by },
          ],
          audit: [{ action: "close", who: user, outcome: "run" }],
        },
  );
}

export async function controlThread(
  intake: Intake,
  run: Run,
  user: string,
  type: "stop-thread" | "archive-thread",
  thread: string,
): Promise<void> {
  const by = await stopper(intake, run, user);
  await control(intake, run.id, ({ inbox }) =>
    inbox.some((each) => each.type === type && each.thread === thread)
      ? undefined
      : {
          put: [{ type, ...stamp(), by, thread }],
          audit: [{ action: "stop", who: user, outcome: `${type} ${thread}` }],
        },
  );
}

/** No call to the API ends a workflow run; only its coordinator can. */
export async function stopWorkflow(intake: Intake, run: Run, user: string, workflow: string): Promise<void> {
  const by = await stopper(intake, run, user);
  const request = automaticMessage(by, `${by.name} asks you to end the workflow run ${workflow} now.`);
  await control(intake, run.id, ({ run: { summary, workflowStops }, inbox, calls }) => {
    const isPending = inbox.some((each) => isUnsent(each) && each.automatic && each.text.includes(workflow));
    if (isPending || Date.now() < (workflowStops?.[workflow] ?? 0) + REPEAT_MS) return undefined;
    const when =
      summary.status === "paused"
        ? "and the run is paused at its budget. I will ask it once that is raised"
        : [...calls.values()].some(({ thread }) => thread === MAIN)
          ? "and it is waiting on a request. I will ask it once that is settled"
          : "so I am asking it to";
    const said = `${safe(by.name)} pressed Stop. Only the coordinator can end a workflow, ${when}.`;
    return {
      run: { workflowStops: { ...workflowStops, [workflow]: request.at } },
      put: [request, note(request.id, said)],
      audit: [{ action: "stop", who: user, outcome: `workflow ${workflow}` }],
    };
  });
}

function atMostReason({ config }: Intake, { channel, summary }: Run): string | undefined {
  const maxCents = channelPolicy(config, channel).max_budget_cents;
  if (Math.max(summary.costCents, summary.budgetCents) < maxCents) return undefined;
  return `This run already has the most that a run may have here, ${usd(maxCents)}. Close it and start another, or ask the operator to raise \`max_budget_usd\`.`;
}

export async function mayRaise(intake: Intake, run: Run, user: string): Promise<Author> {
  const { id, name } = await authorise(intake, run, user, "raise");
  const reason =
    run.ended ?? atMostReason(intake, run) ?? (await haltedReason(intake)) ?? (await dailyCapReason(intake));
  if (reason) await refuse(intake, run, user, `raise: ${reason}`, reason);
  return { id, name };
}

export async function raiseBudget(intake: Intake, run: Run, user: string, typed: string): Promise<void> {
  const by = await mayRaise(intake, run, user);
  const policy = channelPolicy(intake.config, run.channel);
  const cents = await recorded(intake, run, user, "raise", () => budgetFor(policy, typed));
  await control(intake, run.id, ({ run: { summary }, inbox }) => {
    if (inbox.some((each) => each.type === "raise" && each.cents >= cents)) return undefined;
    const least = Math.max(summary.costCents, summary.budgetCents);
    if (cents <= least) throw new PlainError(`The new budget must be more than ${usd(least)}.`);
    const outcome = `${usd(summary.budgetCents)} to ${usd(cents)}`;
    return {
      put: [{ type: "raise", ...stamp(), by, cents }],
      audit: [{ action: "budget", who: user, outcome }],
    };
  });
}

export async function revokeAllowance(
  intake: Intake,
  snapshot: Snapshot,
  user: string,
  id: string,
): Promise<void> {
  const { run } = snapshot;
  const record = await intake.store.record(snapshot, id);
  const deciders = record ? peopleIn(termsOf(intake.config, run, record)) : [];
  const entries = [...new Set(["requester", ...deciders, ...intake.config.admins])];
  await authoriseAmong(intake, run, user, entries, "revoke this allowance");
  await control(intake, run.id, ({ run: { allowances } }) => {
    if (!allowances.some((each) => each.id === id))
      throw new PlainError("That allowance has already been revoked.");
    return {
      run: { allowances: allowances.filter((each) => each.id !== id) },
      audit: [{ action: "revoke", who: user, outcome: "allowance revoked", record }],
    };
  });
}

/** Undefined if there is no telling: a private channel that the bot is out of seems to have nobody in it. */
async function hasLeft({ people }: Intake, { requester, channel }: Run): Promise<boolean | undefined> {
  if ((await people.user(requester)).standing === "gone") return true;
  if (await people.isIn(requester, channel)) return false;
  return (await people.isIn((await people.identity()).user_id, channel)) || undefined;
}

export async function takeOver(intake: Intake, run: Run, user: string, once?: string[]): Promise<void> {
  if (user === run.requester) throw new PlainError("This run is already yours.");
  const { approvers } = channelPolicy(intake.config, run.channel);
  const entries = [...approvers.filter((entry) => entry !== "requester"), ...intake.config.admins];
  const person = await authoriseAmong(intake, run, user, entries, "take over this run");
  const left = await lookUp(intake, run, user, hasLeft(intake, run));
  if (left === undefined)
    throw new PlainError(
      "I am not in that run's channel, so I cannot tell who has left it. Invite me back first.",
    );
  if (!left) {
    throw new PlainError(
      `${mention(run.requester)} is still in this channel. A run can be taken over only once its requester has left.`,
    );
  }
  const said = `${safe(person.name)} has taken over this run from ${safe(run.requesterName)}.`;
  const change = {
    run: { requester: user, requesterName: person.name },
    put: [note(stamp().id, said)],
    audit: [{ action: "takeover" as const, who: user, outcome: `from ${run.requester}` }],
  };
  const unlessBeaten = ({ run: { requester } }: Snapshot): Change => {
    if (requester !== run.requester)
      throw new PlainError(`${mention(requester)} has just taken over this run.`);
    return change;
  };
  await control(intake, run.id, unlessBeaten, once);
}

/** An open request that somebody deletes would block its agent unseen, so its owner posts it again. */
export async function repost({ transactions }: Intake, runId: string, ts: string): Promise<void> {
  await transactions.update(runId, ({ run }) =>
    ["done", "ended"].includes(run.summary.status)
      ? {}
      : { change: { put: [{ type: "repost" as const, ...stamp(), ts }] } },
  );
}
