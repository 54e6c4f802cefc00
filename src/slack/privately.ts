import { postLimits } from "../pacing/rate-limits.js";
import { PRIORITY } from "../run/delivery.js";
import type { Logger } from "../support/log.js";
import type { Content } from "../view/text/limits.js";
import { AS_WRITTEN, type Calling, type SlackApi } from "./api.js";

const RESPONSE_MS = 5_000;

export interface Recipient {
  user: string;
  channel?: string;
  threadTs?: string;
  responseUrl?: string;
  /** For what must not be kept in Slack, as a DM is. */
  isSecret?: boolean;
  /** The message whose button was pressed gives way to this one. Only for one that was private too. */
  replaces?: boolean;
}

/** Shows messages to one person, by the first way that works: the response URL, in the channel, or by DM. */
export async function tellPrivately(slack: SlackApi, to: Recipient, contents: Content[]): Promise<void> {
  const { user, channel, threadTs: thread_ts, responseUrl, replaces = false } = to;

  async function respond(content: Content): Promise<void> {
    if (!responseUrl) throw new Error("There is no response URL");
    const response = await slack.fetch(responseUrl, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ ...content, thread_ts, response_type: "ephemeral", replace_original: replaces }),
      signal: AbortSignal.timeout(RESPONSE_MS),
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`The response URL answered ${response.status}`);
  }

  async function whisper(content: Content): Promise<void> {
    if (!channel) throw new Error("There is no channel");
    const args = { ...content, channel, user, thread_ts, parse: "none" as const };
    await slack.call("chat.postEphemeral", (web) => web.chat.postEphemeral(args));
  }

  async function dm(content: Content): Promise<void> {
    await slack.pacer.take(postLimits(user), PRIORITY.request);
    await slack.web.chat.postMessage({ ...content, channel: user, ...AS_WRITTEN });
  }

  for (const content of contents) {
    await respond(content)
      .catch(() => whisper(content))
      .catch((error) => (to.isSecret ? Promise.reject(error) : dm(content)));
  }
}

/** For a word that nothing depends on, so a failure is only logged. */
export function tryToTell(
  { slack, log }: { slack: SlackApi; log: Logger },
  to: Recipient,
  contents: Content[],
): Promise<void> {
  return tellPrivately(slack, to, contents).catch((err) => log.warn({ err }, "could not tell a person"));
}

/** The DM's own id. A post takes the user's instead, but history and files do not. */
export async function openDm(slack: SlackApi, user: string, how?: Calling): Promise<string> {
  const dm = await slack.call("conversations.open", (web) => web.conversations.open({ users: user }), how);
  return dm.channel?.id ?? user;
}
