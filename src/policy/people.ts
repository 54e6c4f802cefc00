import type { Config } from "../config/schema.js";
import type { ChannelPolicy } from "./channel.js";

export interface Person {
  id: string;
  name: string;
  standing: "member" | "guest" | "outsider" | "gone";
  /** The ids of the user groups that this person is in, of those that matter to the question. */
  groups: string[];
}

export type Act = "start" | "steer" | "stop" | "raise";

/** The first check of every act. Being named in a list does not get a guest or an outsider past it. */
export function admitted(policy: ChannelPolicy, person: Person): boolean {
  const { allow_guests: guest, allow_outsiders: outsider } = policy;
  return { member: true, guest, outsider, gone: false }[person.standing];
}

/** In a run without a requester, `requester` names nobody. */
export function isAmong(people: string[], person: Person, requesterId: string | undefined): boolean {
  if (person.standing === "gone") return false;
  return people.some((entry) => {
    if (entry === "anyone") return true;
    if (entry === "members") return person.standing === "member";
    if (entry === "requester") return person.id === requesterId;
    return entry === person.id || person.groups.includes(entry);
  });
}

/** Whether the channel admits the person, and the list names them. */
export function mayAct(
  policy: ChannelPolicy,
  people: string[],
  person: Person,
  requesterId: string | undefined,
): boolean {
  return admitted(policy, person) && isAmong(people, person, requesterId);
}

/** The list with the requester's id in place of `requester`, or without that entry if there is none. */
export function withRequester(people: string[], requesterId: string | undefined): string[] {
  return people.flatMap((entry) => (entry === "requester" ? requesterId || [] : entry));
}

/** The users and groups in a list: no mention reaches `members`. */
export function mentionable(people: string[]): string[] {
  return people.filter((entry) => /^[UWS]/.test(entry));
}

export function groupsIn(people: string[]): string[] {
  return [...new Set(people.filter((entry) => entry.startsWith("S")))];
}

export function whoMay(config: Config, policy: ChannelPolicy, act: Act): string[] {
  return {
    start: policy.starters,
    steer: policy.steerers,
    stop: [...new Set([...policy.stoppers, ...config.admins])],
    raise: policy.budget_raisers,
  }[act];
}

/** Whom to call on for an act: the requester if that person is sure to be let, and otherwise the list. */
export function calledOn(people: string[], requesterId: string | undefined): string[] {
  if (!requesterId) return mentionable(people);
  const requester: Person = { id: requesterId, name: "", standing: "member", groups: [] };
  return isAmong(people, requester, requesterId) ? [requesterId] : people;
}
