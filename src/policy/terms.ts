import type { Config } from "../config/schema.js";
import type { CallRecord, Vote } from "../run/calls/call.js";
import type { Needs, Quorum, Ruling } from "../run/calls/ruling.js";
import type { Run } from "../run/run.js";
import { channelPolicy } from "./channel.js";
import { withConsent } from "./consent.js";
import { askedFor, type Part, partsOf } from "./parts.js";
import { isAmong, mentionable, type Person, withRequester } from "./people.js";
import { isAgentGone, quorumFor, ruleLists, rulingOn } from "./rules.js";
import { authorsOf } from "./sharing.js";
import { dependsOnWrites, writesIn } from "./unasked-writes.js";

type Subject = Pick<CallRecord, "step" | "tool" | "server" | "caller" | "input" | "unapproved" | "escalated">;

const APPROVAL_FIRST = "The rules have changed, and this tool now needs approval first. Call it again.";

/** What it takes for people to settle one call record. Always worked out from the config in force. */
export type Terms = Omit<Extract<Ruling, { kind: "ask" }>, "kind"> & {
  ruling: Ruling;
  parts: Part[];
  /** The run's agent is not in the config, so its rules are unknown and the call can only be denied. */
  agentGone: boolean;
};

export function termsOf(config: Config, run: Run, subject: Subject): Terms {
  const policy = channelPolicy(config, run);
  // The channel's approvers count only where a rule has no list of its own, and so do those who join them.
  const woken = subject.escalated && policy.escalation_may_approve ? policy.escalate_to : [];
  const approvers = [...new Set([...policy.approvers, ...woken])];
  const lists = ruleLists(config, run);
  const parts = partsOf(lists, subject, dependsOnWrites(lists) ? writesIn(lists, run) : "anywhere");
  const ruled = rulingOn(parts, subject.tool, approvers);
  // One answer cannot meet what the rule now asks, and the step before it is past.
  const lacksApproval = subject.unapproved && needsOwnApproval(ruled, false, run);
  const ruling: Ruling = lacksApproval ? { kind: "deny", rule: ruled.rule, reason: APPROVAL_FIRST } : ruled;
  const answers = subject.step === "respond";
  const agentGone = isAgentGone(config, run);
  if (ruling.kind === "ask" && !answers && !agentGone) {
    // Only the person whom a run acts as can grant an allowance in it, and so nobody if they may not approve.
    const allowance =
      ruling.allowance && (!run.actingAs || ruling.quorums.every((each) => each.selfApproval));
    return { ...ruling, quorums: withConsent(ruling.quorums, run), allowance, ruling, parts, agentGone };
  }

  const answerers = run.actingAs ? [run.actingAs.user] : [...new Set(["requester", ...approvers])];
  const quorums = isRuled(ruling) ? ruling.quorums : [quorumFor({}, answers ? answerers : approvers)];
  return {
    ruling,
    parts,
    agentGone,
    rule: ruling.rule,
    // One person gives an answer, so consent to a ruled custom tool is asked for in a step before it.
    quorums: answers ? quorums : withConsent(quorums, run),
    batch: false,
    allowance: false,
  };
}

function isRuled(ruling: Ruling): ruling is Extract<Ruling, { kind: "ask" }> {
  return ruling.kind === "ask" && ruling.rule !== "default";
}

/** Whether a custom tool that did not ask must be approved anyway, since answering it would not meet its rule. */
export function needsOwnApproval(ruling: Ruling, hasBackend: boolean, run: Run): boolean {
  if (!isRuled(ruling)) return false;
  const quorums = withConsent(ruling.quorums, run);
  return hasBackend || quorums.length > 1 || quorums.some(({ approvals }) => approvals > 1);
}

/** The indexes of the quorums that this person's Allow counts towards. Nobody stops being a run's author. */
export function countsTowards({ quorums }: Pick<Terms, "quorums">, person: Person, run: Run): number[] {
  const isAuthor = authorsOf(run).includes(person.id);
  return quorums.flatMap(({ approvers, selfApproval }, index) =>
    (selfApproval || !isAuthor) && isAmong(approvers, person, run.requester) ? index : [],
  );
}

/** Anyone on a list may say no, even where they may not say yes to their own run. */
export function mayDeny({ quorums }: Terms, person: Person, run: Run): boolean {
  return quorums.some(({ approvers }) => isAmong(approvers, person, run.requester));
}

export function voteOf({ id, standing, groups }: Person): Vote {
  return { user: id, standing, groups };
}

/** The quorums that are not yet met, each with the approvals that it lacks and only those who can still give one. */
export function stillNeeded(terms: Terms, votes: Vote[], run: Run): Quorum[] {
  const counted = votes.flatMap(({ user, ...found }) =>
    countsTowards(terms, { id: user, name: user, ...found }, run),
  );
  const voted = new Set(votes.map(({ user }) => user));
  const authors = authorsOf(run);
  return terms.quorums
    .map((quorum, index) => ({
      ...quorum,
      approvers: quorum.approvers.filter((entry) =>
        withRequester([entry], run.requester).some(
          (id) => !voted.has(id) && (quorum.selfApproval || !authors.includes(id)),
        ),
      ),
      approvals: quorum.approvals - counted.filter((at) => at === index).length,
    }))
    .filter(({ approvals }) => approvals > 0);
}

export function needsOf(terms: Terms, votes: Vote[], run: Run): Needs {
  const { allowance, agentGone, parts } = terms;
  return { missing: stillNeeded(terms, votes, run), allowance, agentGone, asking: askedFor(parts) };
}

export function peopleIn({ quorums }: Pick<Terms, "quorums">): string[] {
  return [...new Set(quorums.flatMap(({ approvers }) => approvers))];
}

/** Whom to tell: the requester if that person can settle it alone, and otherwise the approvers. */
export function audienceOf(terms: Terms, votes: Vote[], run: Run, requester: Person | undefined): string[] {
  const quorums = stillNeeded(terms, votes, run);
  if (quorums.length === 0) return [];
  const own = !requester || votes.some(({ user }) => user === requester.id) ? [] : [voteOf(requester)];
  const onlyRequester = requester ? [requester.id] : [];
  if (stillNeeded(terms, [...votes, ...own], run).length === 0) return onlyRequester;
  const people = mentionable(withRequester(peopleIn({ quorums }), run.requester));
  return people.length > 0 ? [...new Set(people)] : onlyRequester;
}
