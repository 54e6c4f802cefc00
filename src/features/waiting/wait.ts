import type { BuiltinInput } from "../../config/builtin-tools.js";
import { toldOfHoldUp } from "../../policy/unattended.js";
import type { CallRecord } from "../../run/calls/call.js";
import type { Snapshot } from "../../run/change.js";
import { note } from "../../run/inbox.js";
import type { Run } from "../../run/run.js";
import { goalStanding } from "../../session/goals.js";
import { MAIN } from "../../session/state.js";
import { label } from "../../view/blocks.js";
import { wakeLimitNote } from "../../view/progress/waiting.js";
import { withMentions } from "../../view/unattended.js";
import type { Pass } from "../../worker/runtime/context.js";
import type { ToolAnswer, ToolReply } from "../../worker/tools.js";
import { accessTo, parsePull, problemLine } from "./model/pulls.js";

const NOTE_CHARS = 200;

/** Only the coordinator can be sent a message, and so be woken. */
export const COORDINATOR_ONLY: ToolReply = {
  result: "error",
  text: "Only the coordinator can wait or read updates. Report to it instead.",
};

function refusal(why: string): ToolReply {
  return { result: "error", text: `You are not waiting, and will not be woken. ${why}` };
}

function problemWith(pass: Pass, run: Run, target: string): string[] {
  const pull = parsePull(target);
  if (!pull) return [`${label(target, 200)} is neither "channel" nor the URL of a pull request.`];
  const access = accessTo(pass, run, pull);
  return "problem" in access ? [problemLine(pull.url, access.problem)] : [];
}

function atLimit({ config, state }: Pass, run: Run, wakes: number): ToolReply {
  const text = withMentions(wakeLimitNote(wakes), toldOfHoldUp(config, run));
  return {
    ...refusal(
      `You have been woken ${wakes} times since a person last spoke to you, which is the limit. Say how things stand, and end your turn.`,
    ),
    change: { put: [note(`wake-limit:${state.messages.at(-1)?.id}`, text)] },
  };
}

/** Records the wait in the commit that answers the call. A second call replaces the first. */
export async function wait(pass: Pass, input: BuiltinInput<"wait">, call: CallRecord): Promise<ToolAnswer> {
  const { cache, clock, config, state } = pass;
  if (call.thread !== MAIN) return COORDINATOR_ONLY;
  // Each turn that ended in a wait would be graded, and use up an attempt.
  if (goalStanding(state)?.isOpen)
    return refusal("Your work is graded against its rubric when your turn ends, so finish it in this turn.");
  const targets = (input.for ?? []).filter((each) => each !== "channel");
  const problems = targets.flatMap((target) => problemWith(pass, cache.snapshot.run, target));
  if (problems.length > 0) return refusal(problems.join(" "));

  return ({ run }: Snapshot) => {
    if ((run.wakes ?? 0) >= config.limits.wakes) return atLimit(pass, run, run.wakes ?? 0);
    const [since, calledAt] = [pass.sharedNow(), state.calls.get(call.call)?.at ?? state.latestAt];
    const until = since + input.at_most;
    const watch = {
      channelSince: input.for?.includes("channel") ? (run.watch?.channelSince ?? clock.now()) : undefined,
      pulls: [...new Set(targets.flatMap((target) => parsePull(target)?.url ?? []))],
    };
    // An update that came before the wait and started no turn would not end it.
    const unread = run.alert?.unheard.length ? "The alert has changed, so call read_updates first. " : "";
    return {
      result: "answer",
      text:
        `You will be woken by ${new Date(until).toISOString()}, or sooner if something happens. ${unread}` +
        "End your turn now. Any wake, or a person's message, ends this wait.",
      change: {
        run: { watch, wait: { id: call.call, calledAt, note: label(input.note, NOTE_CHARS), since, until } },
      },
    };
  };
}
