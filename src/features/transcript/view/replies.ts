import { code, safe } from "../../../view/blocks.js";
import { reason } from "../../../view/refusals/refusals.js";

export const MAKING_TRANSCRIPT = "I am making the transcript, and will send it to you by DM.";

export const TRANSCRIPT = {
  noSession: reason("no_session", "This run has no session, so there is nothing to put in a transcript."),
  deleted: reason("session_deleted", "There is no transcript: the run's session has been deleted."),
  tooLarge: (run: string, cause: string) =>
    reason(
      "too_large",
      `I could not send the transcript: ${safe(cause, 200)}. The operator can get it with ${code(`switchboard transcript ${run}`)}.`,
    ),
  notSent: (cause: string) =>
    reason("transcript_failed", `I could not send the transcript (${safe(cause, 300)}). Ask again.`),
};
