import type { Config } from "../../config/schema.js";
import { channelPolicy } from "../../policy/channel.js";
import type { Run } from "../../run/run.js";
import { label } from "../../view/blocks.js";

/** Slack's own limit. */
const CHANNEL_NAME_CHARS = 80;

/** What opens a session's first message. It goes as text there, so that the agent's system prompt stands. */
export function briefingOf(config: Config, { briefing, channel, channelName }: Run): string {
  if (!briefing) return "";
  const place = channelName
    ? `the Slack channel #${label(channelName, CHANNEL_NAME_CHARS)}`
    : "a direct message in Slack";
  const timezone = briefing.timezone ? ` The requester's time zone is ${label(briefing.timezone)}.` : "";
  const instructions = channelPolicy(config, channel).instructions?.trim();
  const standing = instructions
    ? `The operator's instructions for work here:\n${instructions}\nEnd of the instructions.\n\n`
    : "";
  return `You are working in ${place}.${timezone}\n\n${standing}`;
}
