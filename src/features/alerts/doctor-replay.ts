import { z } from "zod";
import { codeOf } from "../../slack/errors.js";
import { messageSchema, type SlackMessage } from "../../slack/history.js";
import { type Finding, ok, warn } from "../../support/findings.js";
import type { SlackProbe } from "../feature.js";
import { appOf } from "./listener.js";
import { replay } from "./model/replay.js";
import { listing, type Trigger } from "./model/triggers.js";
import { mayBeAlert, readPost } from "./read-post.js";
import { verdictLine } from "./view.js";

const READ = { messages: 200, threads: 5 };
const SHOWN = 10;

/** Shows what each trigger would have made of its channel's latest messages. It reads no store, and starts nothing. */
export async function replayLatest(
  slack: SlackProbe,
  channel: string,
  triggers: Trigger[],
): Promise<Finding[]> {
  let messages: SlackMessage[];
  try {
    messages = await latestOfApps(slack, channel);
  } catch (error) {
    // Another check says how to let the app in.
    if (["not_in_channel", "channel_not_found"].includes(codeOf(error) ?? "")) return [];
    const cause = codeOf(error) ?? (error as Error).message;
    return [warn(`The messages of ${channel} cannot be read (${cause}).`)];
  }

  const apps = new Map<string, string>();
  for (const bot of new Set(messages.flatMap(({ bot_id: bot, app_id: app }) => (bot && !app ? bot : []))))
    apps.set(bot, await appOf(bot, slack.workspaces, (args) => slack.client.bots.info(args)).catch(() => ""));
  const posts = messages.map((message) => {
    const bot = message.bot_id ?? "";
    const senderIds = [bot, message.app_id ?? apps.get(bot) ?? ""];
    return { bot, post: readPost(message), triggers: listing(triggers, senderIds) };
  });
  posts.sort((a, b) => a.post.at - b.post.at);
  const strangers = [...new Set(posts.flatMap(({ bot, triggers: own }) => (own.length > 0 ? [] : bot)))];

  const findings = triggers.map((trigger) => {
    const path = `channels.${channel}.triggers.${trigger.name}`;
    const own = posts.filter((each) => each.triggers.includes(trigger));
    const lines = replay(trigger, own).slice(-SHOWN).map(verdictLine);
    return lines.length === 0
      ? ok(`${path} has no message from its senders among the latest ${READ.messages}`)
      : ok([`${path} would take its latest messages like this:`, ...lines].join("\n        "));
  });
  const unlisted = `Messages in ${channel} from ${strangers.join(", ")} are ignored: no trigger has that sender in from`;
  return strangers.length > 0 ? [...findings, ok(unlisted)] : findings;
}

/** With the replies in the newest threads, where some senders post what happens next. */
async function latestOfApps({ client, bot }: SlackProbe, channel: string): Promise<SlackMessage[]> {
  const options = { channel, limit: READ.messages, include_all_metadata: true };
  const ofApps = ({ messages = [] }: { messages?: unknown[] }): SlackMessage[] =>
    z
      .array(messageSchema)
      .parse(messages)
      .filter((each) => mayBeAlert(each) && each.bot_id !== bot);
  const all = ofApps(await client.conversations.history(options));
  for (const { ts } of all.filter(({ reply_count: count }) => count).slice(0, READ.threads))
    all.push(...ofApps(await client.conversations.replies({ ...options, ts })));
  return [...new Map(all.map((each) => [each.ts, each])).values()];
}
