/** The lists of who may do what to a run, beyond those that the config names outright (`whoMay`). */

import type { Config } from "../config/schema.js";
import { userOf } from "../run/author.js";
import type { CallRecord } from "../run/calls/call.js";
import type { MessageCommand } from "../run/messages/message.js";
import type { Run } from "../run/run.js";
import { channelPolicy } from "./channel.js";
import { isAmong, type Person } from "./people.js";
import { ruleLists } from "./rules.js";
import { peopleIn, termsOf } from "./terms.js";

function distinct(...lists: string[][]): string[] {
  return [...new Set(lists.flat())];
}

function approversOf(config: Config, run: Run): string[] {
  return channelPolicy(config, run).approvers;
}

/** Those who have a say in at least one of these calls. */
export function whoMayDecide(config: Config, run: Run, records: CallRecord[]): string[] {
  return distinct(...records.map((record) => peopleIn(termsOf(config, run, record))));
}

export function whoMaySeeInput(config: Config, run: Run, record: CallRecord): string[] {
  return distinct(["requester"], approversOf(config, run), whoMayDecide(config, run, [record]));
}

export function whoMaySeeDetails(config: Config, run: Run): string[] {
  const rules = ruleLists(config, run).flat();
  return distinct(
    ["requester"],
    run.added ?? [],
    approversOf(config, run),
    ...rules.map(({ approvers = [] }) => approvers),
  );
}

/** `record` is the call that the allowance was granted on. */
export function whoMayRevoke(config: Config, run: Run, record: CallRecord | undefined): string[] {
  return distinct(["requester"], whoMayDecide(config, run, record ? [record] : []), config.admins);
}

/** Undefined if the agent has no list of its own. The channel's list holds either way. */
export function whoMayStartAgent(config: Config, agent: string): string[] | undefined {
  return config.agents[agent]?.starters;
}

/** Held replies go into a decision as the decider's words, so they must all be that person's own. */
export function maySendHeld(person: Person, replies: MessageCommand[]): boolean {
  return replies.every(({ author }) => userOf(author) === person.id);
}

/** Whoever took over a run that acts as a person would be using that person's accounts. */
export function mayChangeHands({ actingAs }: Run): boolean {
  return !actingAs;
}

export function whoMayTakeOver(config: Config, run: Run): string[] {
  return distinct(approversOf(config, run), config.admins).filter((entry) => entry !== "requester");
}

/** Whether a run can be named by its id from this channel. `person` comes with the groups of `admins`. */
export function mayNameRun(config: Config, run: Run, person: Person, channel: string): boolean {
  return run.channel === channel || isAmong(["requester", ...config.admins], person, run.requester);
}
