import { type ChannelPolicy, channelPolicy } from "../../policy/channel.js";
import { type AuthorKind, mayBeQuoted } from "../../policy/quoting.js";
import type { SlackFile } from "../../run/messages/message.js";
import type { Forward } from "../../run/messages/quoted-context.js";
import type { User } from "../../slack/directory/people.js";
import { unlessFinal } from "../../slack/errors.js";
import { msOf } from "../../slack/history.js";
import { label } from "../../view/blocks.js";
import type { Omission } from "../../view/message-notices.js";
import { clip } from "../../view/text/escape.js";
import { utcTime } from "../../view/words.js";
import type { Pass } from "../runtime/context.js";

/** Text for the agent, the files that it names, and what could not go. */
export interface Quoted {
  text: string;
  files: SlackFile[];
  omissions: Omission[];
}

/** A message, or one that is shown inside another. */
export interface Said extends Forward {
  forwards?: Forward[];
}

const STRANGERS: Partial<Record<AuthorKind, string>> = {
  guest: "a guest",
  outsider: "a person outside the workspace",
  unknown: "someone whom Slack cannot name",
};

/** No line of it can then pass for the request. */
export function asQuote(text: string): string {
  return text.replace(/^/gm, "> ");
}

/** A line of our own, in place of what is left out. */
export function remark(text: string, ...omissions: Omission[]): Quoted {
  return { text, files: [], omissions };
}

export function joined(parts: Quoted[], separator = "\n\n"): Quoted {
  return {
    text: parts.flatMap(({ text }) => text || []).join(separator),
    files: parts.flatMap(({ files }) => files),
    omissions: parts.flatMap(({ omissions }) => omissions),
  };
}

/** The policy of the run's channel, which says whose words may go, and how to find out whose they are. */
interface Screening {
  policy: ChannelPolicy;
  user(id: string): Promise<User>;
}

export function quote({ config, cache, people }: Pass, said: Said, maxChars = Infinity): Promise<Quoted> {
  const policy = channelPolicy(config, cache.snapshot.run);
  return quoteScreened({ policy, user: people.user }, said, maxChars);
}

export async function quoteScreened(screening: Screening, said: Said, maxChars = Infinity): Promise<Quoted> {
  const { authorId, ts, text, files, forwards = [] } = said;
  const author = authorId ? await screening.user(authorId).catch(unlessFinal) : undefined;
  const kind = author?.kind ?? (authorId ? "unknown" : "app");
  if (!mayBeQuoted(screening.policy, kind))
    return remark(`(a message from ${STRANGERS[kind]} is left out)`, { kind: "not-admitted" });
  // An app goes by the name on its message. A person cannot choose theirs.
  const name = label((kind === "app" && said.author) || author?.name || "An app");
  const inner = await Promise.all(forwards.map((forward) => quoteScreened(screening, forward, maxChars)));
  const whole = joined(
    [
      { text: `${name}: ${clip(text, maxChars)}`, files, omissions: [] },
      ...(text.length > maxChars ? [remark("(the rest is cut, for length)", { kind: "cut" })] : []),
      ...files.map((file) => remark(`(file: ${file.name})`)),
      ...inner.flatMap((forward) => [remark("(forwarded:)"), forward]),
    ],
    "\n",
  );
  // Outside the quote, so that no message can give itself another time.
  return { ...whole, text: (ts ? `[${utcTime(msOf(ts))}]\n` : "") + asQuote(whole.text) };
}
