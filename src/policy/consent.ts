/** In a run that acts as a person, a call that asks needs that person's consent besides its rule's approvals. */
import type { Quorum } from "../run/calls/ruling.js";
import type { Allowance, Run } from "../run/run.js";

/** Consent is a quorum of its own, so it counts as an approval only where another quorum admits the person too. */
export function withConsent(quorums: Quorum[], { actingAs }: Run): Quorum[] {
  if (!actingAs || quorums.some((quorum) => isOnly(actingAs.user, quorum))) return quorums;
  return [...quorums, { approvers: [actingAs.user], approvals: 1, selfApproval: true, isConsent: true }];
}

function isOnly(user: string, { approvers, selfApproval }: Quorum): boolean {
  return selfApproval && approvers.every((entry) => entry === "requester" || entry === user);
}

/** Whoever's words reach such a run could have the agent use that person's accounts, through calls that do not ask. */
export function mayAddWords({ actingAs }: Pick<Run, "actingAs">, user: string | undefined): boolean {
  return !actingAs || user === actingAs.user;
}

/** An allowance stands in for consent too, so only the person's own holds. */
export function allowancesInForce({ allowances, actingAs }: Run): Allowance[] {
  return actingAs ? allowances.filter(({ by }) => by === actingAs.user) : allowances;
}
