import { approversToTell } from "../../policy/unattended.js";
import { type AlertUpdate, withUpdate } from "../../run/alert.js";
import { awaitsPerson } from "../../run/calls/call.js";
import { type Change, mergeChanges, type Snapshot } from "../../run/change.js";
import { note } from "../../run/inbox.js";
import { alertTurn, isAlertTurnQueued } from "../../run/messages/alert-turn.js";
import { hasEnded, originName, type Run } from "../../run/run.js";
import { alertTurnWords, RESOLUTION_ENDS_ALLOWANCES, updateNote, updatePointer } from "../../view/alert.js";
import { wakeLimitNote } from "../../view/progress/waiting.js";
import { withMentions } from "../../view/unattended.js";
import { roomForMessage } from "../reserving.js";
import type { Services } from "../services.js";

/** The message that an update came in. */
export interface UpdateSource {
  ts: string;
  threadTs: string;
  title: string;
  /** Names under which it is taken only once. */
  once: string[];
}

/** An update that `joined` goes with a turn that was already on its way. */
export type UpdateOutcome = "turn" | "joined" | "no-turn";

/**
 * The one way in which a run learns that its alert has changed, resolved or returned. The agent hears with its next
 * turn, and an update that needs one starts it, if `mayStartTurn`. Throws a `Refusal` at the halt, a cap or a limit.
 */
export async function updateAlert(
  services: Services,
  runId: string,
  update: AlertUpdate,
  source: UpdateSource,
  mayStartTurn = true,
): Promise<UpdateOutcome> {
  let outcome: UpdateOutcome = "no-turn";
  const record = async (snapshot: Snapshot): Promise<{ change?: Change }> => {
    const { run } = snapshot;
    const wantsTurn = update.needsTurn && !hasEnded(run);
    if (wantsTurn && isAlertTurnQueued(snapshot)) outcome = "joined";
    else outcome = wantsTurn && mayStartTurn ? "turn" : "no-turn";
    const isHeard = outcome !== "no-turn";
    const alert = withUpdate(run.alert, { ...update, needsTurn: isHeard });
    if (!alert) return {};

    const isElsewhere = isHeard && source.threadTs !== run.startedIn;
    const pointer = note(`pointer:${update.id}`, updatePointer(run, update), {
      to: run.channel,
      underTs: source.threadTs,
    });
    const recorded: Change = {
      run: { alert: isElsewhere ? { ...alert, latestTs: source.threadTs } : alert },
      put: isElsewhere ? [pointer] : [],
      audit: [{ action: "alert", who: originName(run.origin), outcome: update.kind }],
    };
    const turn = outcome === "turn" ? [await turnForUpdate(services, snapshot, update, source)] : [];
    return { change: mergeChanges([recorded, endingAllowances(run, update), ...turn]) };
  };
  return (await services.transactions.update(runId, record, source.once)) ? outcome : "no-turn";
}

/** An allowance would go on allowing a fix with nobody asked whether it is still needed. */
function endingAllowances(run: Run, { id, kind }: AlertUpdate): Change {
  if (kind !== "resolved" || run.allowances.length === 0 || hasEnded(run)) return {};
  const who = originName(run.origin);
  return {
    run: { allowances: [] },
    put: [note(`allowances:${id}`, RESOLUTION_ENDS_ALLOWANCES)],
    audit: run.allowances.map(({ by }) => ({ action: "alert", who, outcome: `ended an allowance by ${by}` })),
  };
}

/** A turn that must wait for a person is brought to the approvers, since they may be deciding on old facts. */
async function turnForUpdate(
  services: Services,
  snapshot: Snapshot,
  update: AlertUpdate,
  source: UpdateSource,
): Promise<Change> {
  const { run, calls } = snapshot;
  const { wakes = 0 } = run;
  if (wakes >= services.config.limits.wakes) {
    const told = withMentions(wakeLimitNote(wakes), approversToTell(services.config, run));
    return { put: [note(`alert:${update.id}`, told)] };
  }
  const isHeld = run.summary.status === "paused" || [...calls.values()].some(awaitsPerson);
  const text = updateNote(run, update, source, isHeld ? approversToTell(services.config, run) : undefined);
  const put = [
    alertTurn(run, update, alertTurnWords(update), source.ts),
    note(`alert:${update.id}`, text, { urgent: isHeld }),
  ];
  return mergeChanges([{ put }, await roomForMessage(services, snapshot)]);
}
