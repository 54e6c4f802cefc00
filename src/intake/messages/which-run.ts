import { runsThatAsk } from "../../operations/starting/in-dm.js";
import { tellPrivately } from "../../slack/privately.js";
import { onceName } from "../../store/keys.js";
import { whichRunQuestion } from "../../view/which-run.js";
import { leadingFlag } from "../commands/command-line.js";
import type { Intake } from "../context.js";
import type { Incoming } from "./incoming.js";
import { putAside } from "./untaken.js";

/** Puts a DM aside, and asks what it is for, if a run there waits for an answer. A flag shows that a new run is meant. */
export async function asksWhichRun(intake: Intake, incoming: Incoming): Promise<boolean> {
  const { user, channel, ts, words, threadTs } = incoming;
  const asking = threadTs !== ts || leadingFlag(words) ? [] : await runsThatAsk(intake, channel);
  if (asking.length === 0) return false;
  const once = onceName.message(channel, ts);
  await putAside(intake, once);
  // It counts as taken only once its author has been asked.
  await tellPrivately(intake.slack, { user, channel }, [whichRunQuestion(asking, ts)]);
  await intake.directory.first(once);
  return true;
}
