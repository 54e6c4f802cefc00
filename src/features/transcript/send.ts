import { explain, isRefusal } from "../../agents/errors.js";
import { authoriseAmong, lookUp, refuse } from "../../operations/access.js";
import type { PersonActor } from "../../operations/actor.js";
import type { Services } from "../../operations/services.js";
import type { Reason } from "../../run/refusal.js";
import { sessionOf } from "../../run/run.js";
import { codeOf } from "../../slack/errors.js";
import { shareFile, stageFile } from "../../slack/files.js";
import { openDm } from "../../slack/privately.js";
import { Refusal, TransferError } from "../../support/errors.js";
import { MB, spoolText, TRANSFER_MS } from "../../support/spool.js";
import { ACCESS } from "../../view/refusals/refusals.js";
import { type Recorded, whoMayGetTranscript } from "./model.js";
import { transcriptOf } from "./operations.js";
import { TRANSCRIPT } from "./view/replies.js";

/** Checks that the person may have it. The function that it returns does the slow work, and so waits for the ack. */
export async function orderTranscript(
  services: Services,
  snapshot: Recorded,
  { id: user }: PersonActor,
): Promise<() => Promise<void>> {
  const { config, people, log } = services;
  const { run } = snapshot;
  const person = await authoriseAmong(services, run, user, whoMayGetTranscript(config, run), "getTranscript");
  if (!(await lookUp(services, run, user, people.canSee(person, run.channel))))
    await refuse(services, run, user, "transcript: not in the run's channel", ACCESS.notInChannel);
  if (!sessionOf(run)) throw new Refusal(TRANSCRIPT.noSession);

  return () =>
    send(services, snapshot, user).catch((err) => {
      if (err instanceof Refusal) throw err;
      log.warn({ err, run: run.id }, "could not send a transcript");
      throw new Refusal(failureOf(run.id, err), { cause: err });
    });
}

async function send(services: Services, snapshot: Recorded, user: string): Promise<void> {
  const { config, slack } = services;
  const title = `transcript-${snapshot.run.id}.md`;
  const pieces = transcriptOf(services, snapshot, user);
  await spoolText(pieces, config.limits.file_mb * MB, async (blob) => {
    const signal = AbortSignal.timeout(TRANSFER_MS);
    const channel = await openDm(slack, user);
    const id = await stageFile(slack, title, blob, signal);
    await shareFile(slack, { id, title }, { channel }, async () => {}, signal);
  });
}

function failureOf(run: string, error: unknown): Reason {
  if (error instanceof TransferError) return TRANSCRIPT.tooLarge(run, error.message);
  if (isRefusal(error)) return TRANSCRIPT.notSent(explain(error));
  const code = codeOf(error);
  return TRANSCRIPT.notSent(code ? `Slack answered ${code}` : "Anthropic or Slack did not answer");
}
