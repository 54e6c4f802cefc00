import { endedReason } from "../../operations/change-run.js";
import { threadOf } from "../../operations/starting/in-dm.js";
import { steerRun } from "../../operations/steering/steer.js";
import { MAIN } from "../../session/state.js";
import { msOf, tsOf } from "../../slack/history.js";
import { tryToTell } from "../../slack/privately.js";
import { onceName } from "../../store/keys.js";
import { Refusal } from "../../support/errors.js";
import { decodeRef } from "../../view/actions.js";
import { line } from "../../view/blocks.js";
import { ACCESS, RUN } from "../../view/refusals/refusals.js";
import { WHICH_RUN } from "../../view/which-run.js";
import type { Intake } from "../context.js";
import type { Incoming } from "../messages/incoming.js";
import { startAnyway } from "../messages/messages.js";
import { replyContentOf } from "../messages/reply-words.js";
import { secondName, untakenMessages } from "../messages/untaken.js";
import { type Handler, recipientOf } from "./interaction.js";

/** Sends a DM that was put aside where its author says: to the run that the button names, or else to a new one. */
export const chooseRun: Handler = async (intake, press) => {
  const { actor, channel = "" } = press;
  const { run, id: ts } = decodeRef(press.value);
  const [incoming] = await untakenMessages(intake, { channel, latest: tsOf(msOf(ts) + 1) }, actor.id, ts);
  if (incoming?.ts === ts) await (run ? sendToRun(intake, incoming, run) : startAnyway(intake, incoming));
  const outcome = line(await fateOf(intake, channel, ts));
  return {
    after: async () => void (await tryToTell(intake, { ...recipientOf(press), replaces: true }, [outcome])),
  };
};

/** It is read from the store, since another press or an edit may have taken the message first. */
async function fateOf({ directory, store }: Intake, channel: string, ts: string): Promise<string> {
  const taker = await directory.takenBy(secondName(onceName.message(channel, ts)));
  const run = taker && (await store.read(taker))?.run;
  if (!run) return WHICH_RUN.gone;
  return run.startedIn === ts ? WHICH_RUN.started : WHICH_RUN.passedOn(run);
}

async function sendToRun(intake: Intake, incoming: Incoming, runId: string): Promise<void> {
  const run = (await intake.store.read(runId))?.run;
  const threadTs = run && threadOf(run);
  if (!run || !threadTs) throw new Refusal(RUN.expired);
  const objection = run.channel === incoming.channel ? endedReason(run) : ACCESS.otherRunsButton;
  if (objection) throw new Refusal(objection);
  // It keeps the time at which it was typed, so that it cannot answer a question that was asked since.
  const { actor, ts, once } = incoming;
  const content = await replyContentOf(intake, incoming);
  await steerRun(intake, run, actor, { ...content, ts, said: { thread: MAIN, threadTs, ts }, once });
}
