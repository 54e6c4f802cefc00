import { codeOf, type Reason } from "../../run/refusal.js";
import type { Run } from "../../run/run.js";
import { code, safe } from "../../view/blocks.js";
import { reason } from "../../view/refusals/refusals.js";
import { consoleLink, linkToRun, localTime, mention, mentions } from "../../view/words.js";

export const ATTACH = {
  usage: reason(
    "attach_usage",
    "Type `/agent attach <session id or Console link>`, with `--agent NAME` if several fit.",
  ),
  nobodyMay: reason(
    "no_attachers",
    "Nobody may attach a session here. The operator can list people under `attachers` or `admins`.",
  ),
  notFound: (id: string) =>
    reason("unknown_session", `There is no session ${code(id)} in the workspace that I work with.`),
  unread: (cause: string | undefined) =>
    reason(
      "session_unread",
      `I could not read that session, so nothing was attached. ${cause ? safe(cause, 500) : "Try again."}`,
    ),
  ended: reason("session_ended", "That session has ended, so there is nothing to attach."),
  severalAgents: (names: string[]) =>
    reason(
      "several_agents",
      `That session fits several agents here. Choose one with \`--agent\`: ${names.map((name) => code(name)).join(", ")}.`,
    ),
  alreadyHere: (run: Run) =>
    reason("already_a_run", `That session is already ${linkToRun(run, `run ${run.id}`)}, in this channel.`),
  notInChannel: (bot: string) =>
    reason("cannot_post", `I am not in this channel. Type \`/invite\` and ${mention(bot)}, and try again.`),
};

const NAME_THE_CHANNEL =
  "To share it all the same, its creator can put this channel's id in its metadata, as `slack_channel`.";

const OBSTACLES = {
  "already-a-run": () => "That session is already a run.",
  "other-channel": () =>
    "That session's metadata names another channel, or another channel follows its deployment.",
  "other-agent": () => "That session's agent may not run in this channel.",
  environment: (id: string) =>
    `That session runs in the environment ${id}, which is not its agent's in the config. ${NAME_THE_CHANNEL}`,
  // Its address is left out, since the name of a private repository can be a secret.
  repository: () =>
    `That session holds a repository that its agent does not have in the config. ${NAME_THE_CHANNEL}`,
  vault: (id: string) => `That session holds the vault ${id}, which its agent does not have in the config.`,
  "memory-store": (id: string) =>
    `That session holds the memory store ${id}, which the config gives neither its agent nor this channel.`,
  "writable-store": (id: string) =>
    `That session can write to the memory store ${id}, which the config lets its agent only read.`,
};

export function obstacleReason({ kind, id = "" }: { kind: keyof typeof OBSTACLES; id?: string }): Reason {
  return reason(codeOf(kind), OBSTACLES[kind](code(id)));
}

export function attachedLine(run: Run): string {
  return `Attached as run ${code(run.id)}. Its card is on the way.`;
}

export function notFollowedLine(consoleUrl: string, session: string, why: Reason): string {
  const which = `${code(session)} (${consoleLink(consoleUrl, session)})`;
  return `⚠️ I am not following the session ${which} or any like it, so their calls do not come here. ${why.sentence}`;
}

export interface Deployment {
  name: string;
  isPaused: boolean;
}

export function failedFiringLine(
  deployment: Deployment,
  firing: { at: number; cause: string },
  approvers: string[],
): string {
  return [
    `⚠️ The deployment *${safe(deployment.name)}* could not start its session (${localTime(firing.at)}): ${code(firing.cause, 300)}.`,
    deployment.isPaused && "It is paused, and fires no more until someone resumes it in the Console.",
    mentions(approvers),
  ]
    .filter(Boolean)
    .join(" ");
}
