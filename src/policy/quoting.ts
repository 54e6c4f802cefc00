import type { ChannelPolicy } from "./channel.js";
import { admitted, type Person } from "./people.js";

/** Someone who may not steer a run from outside must not be able to by talking beside it. Apps count as `gone`. */
export function mayBeQuoted(policy: ChannelPolicy, author: Omit<Person, "groups"> | undefined): boolean {
  return !!author && (author.standing === "gone" || admitted(policy, { ...author, groups: [] }));
}

/** What is known of a thread that someone linked to, and of the run that they sent the link to. */
export interface LinkFacts {
  senderCanRead: boolean;
  isInRunsChannel: boolean;
  runIsInSendersDm: boolean;
  isPublic: boolean;
  /** No guest and no outsider is in the run's channel. */
  runHasOnlyMembers: boolean;
}

/** The agent may repeat what it is given, so a thread goes only where all who watch the run could read it. */
export function mayQuoteThread(facts: LinkFacts): boolean {
  const { senderCanRead, isInRunsChannel, runIsInSendersDm, isPublic, runHasOnlyMembers } = facts;
  return senderCanRead && (isInRunsChannel || runIsInSendersDm || (isPublic && runHasOnlyMembers));
}
