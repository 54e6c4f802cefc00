/** What a reply in a run's thread asks for. */
import type { PersonActor } from "../../operations/actor.js";
import type { RubricOptions } from "../../operations/starting/rubric.js";
import { controlSubagent, stopRun } from "../../operations/steering/stop.js";
import type { Utterance } from "../../run/messages/talk.js";
import type { Run } from "../../run/run.js";
import { MAIN } from "../../session/state.js";
import { msOf } from "../../slack/history.js";
import { Refusal } from "../../support/errors.js";
import { UNHEARD } from "../../view/message-notices.js";
import { COMMAND } from "../../view/refusals/refusals.js";
import { DEFAULT_TASK } from "../../view/replies.js";
import { leadingFlag, parseRunArguments } from "../commands/command-line.js";
import type { Intake } from "../context.js";
import { contentOf, type Incoming } from "./incoming.js";

type ReplyContent = Awaited<ReturnType<typeof contentOf>> & RubricOptions;

/** What goes to the agent. Refuses a reply that has nothing to send. */
export async function replyContentOf(intake: Intake, incoming: Incoming): Promise<ReplyContent> {
  const content = await contentOf(intake, incoming);
  const whole = leadingFlag(incoming.words) ? { ...content, ...goalIn(intake, incoming.words) } : content;
  if (!whole.text.trim() && whole.files.length === 0 && !whole.quoted) throw new Refusal(UNHEARD.bareMention);
  return whole;
}

/** Of the flags, only a rubric's count in a reply. */
function goalIn({ people }: Intake, words: string): RubricOptions & { text: string } {
  const opening = leadingFlag(words) ?? "";
  if (!["--rubric", "--attempts"].includes(opening)) throw new Refusal(UNHEARD.flagInReply(opening));
  const parsed = parseRunArguments(words, people.knownName);
  if ("problem" in parsed) throw new Refusal(COMMAND.badFlag(parsed.problem));
  const { agent, budget, repos, runbook, rubric, attempts, prompt } = parsed;
  const forStart =
    (agent && "--agent") || (budget && "--budget") || (repos[0] && "--repo") || (runbook && "--runbook");
  if (forStart) throw new Refusal(UNHEARD.flagInReply(forStart));
  return { rubric, attempts, text: prompt.trim() ? prompt : DEFAULT_TASK };
}

/** The word "stop" stops the run, or the subagent in whose Slack thread it is typed. */
export async function stopByWord(
  intake: Intake,
  run: Run,
  actor: PersonActor,
  said: Utterance,
): Promise<void> {
  if (said.thread === MAIN) await stopRun(intake, run, actor, msOf(said.ts));
  else await controlSubagent(intake, run, actor, { type: "stop-thread", thread: said.thread });
}
