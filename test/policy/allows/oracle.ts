/** When a call may be allowed, worked out from docs/approvals.md. It shares no code with the product. */
import type { Call, Press, Trial, Workspace } from "./trials.js";

interface Rule {
  tool: string;
  server?: string;
  agent?: string;
  allow?: boolean;
  deny?: string;
  approvers?: string[];
  self_approval?: boolean;
  approvals?: number;
  batch?: boolean;
  allowance?: boolean;
}

type User = Press["user"];
export type Grounds = "rule" | "allowance" | "one vote" | "several votes";

/** A press that is `uncertain` may have been lost, so it is read in whichever way permits the most. */
export type Happening =
  { asked: Call } | { on: Call; user: User; way: Press["way"]; uncertain?: boolean } | "expiry";

const like = (pattern: string, name: string) =>
  new RegExp(`^${pattern.replaceAll("*", ".*")}$`, "i").test(name);
const kindOf = ({ caller, server, tool }: Call) => `${caller} ${server} ${tool}`;

function applies(rule: Rule, { tool, server, caller }: Call) {
  if (rule.server && !(server && like(rule.server, server))) return false;
  if (server && !rule.server && rule.allow && rule.tool === "read") return false;
  return like(rule.tool, tool) && like(rule.agent ?? "*", caller);
}

function lawFor({ people, defaultRules }: Workspace, { agentRules, channel, requester }: Trial, call: Call) {
  const lists: Rule[][] = [agentRules, [...channel.rules, ...defaultRules]];
  const matched = lists.flatMap((rules) => rules.filter((rule) => applies(rule, call)).slice(0, 1));
  const asking: Partial<Rule>[] = matched.length > 0 ? matched.filter((rule) => !rule.allow) : [{}];
  const demands = asking.map((rule) => ({
    names: rule.approvers ?? channel.approvers,
    count: rule.approvals ?? 1,
    self: rule.self_approval !== false,
  }));
  const takesOne = demands.every(
    (each) => each.count === 1 && JSON.stringify(each) === JSON.stringify(demands[0]),
  );

  function isNamed(user: User, names: string[]) {
    const { standing, groups } = people[user];
    const isAdmitted = { member: true, guest: channel.allow_guests, outsider: channel.allow_outsiders }[
      standing
    ];
    const aliases = [user, ...groups, user === requester && "requester", standing === "member" && "members"];
    return isAdmitted && names.some((name) => aliases.includes(name));
  }
  const counts = (user: User, { names, self }: (typeof demands)[number]) =>
    isNamed(user, names) && (self || user !== requester);

  return {
    denies: matched.some((rule) => rule.deny),
    allows: asking.length === 0,
    offersReview: takesOne && !asking.some((rule) => rule.batch === false),
    offersAllowance:
      takesOne &&
      !asking.some((rule) => rule.allowance === false) &&
      (call.tool !== "bash" || asking.some((rule) => rule.allowance)),
    mayDeny: (user: User) => demands.some(({ names }) => isNamed(user, names)),
    mayVote: (user: User) => demands.some((demand) => counts(user, demand)),
    isMetBy: (voters: Set<User>) =>
      demands.every((demand) => [...voters].filter((user) => counts(user, demand)).length >= demand.count),
  };
}

/** The calls that this history justifies allowing, each with its grounds. */
export function justified(workspace: Workspace, trial: Trial, history: Happening[]) {
  const grounds = new Map<Call, Grounds>();
  const open = new Map<Call, Set<User>>();
  const allowances = new Set<string>();

  function hear({ on: call, user, way, uncertain }: Extract<Happening, { on: Call }>) {
    const law = lawFor(workspace, trial, call);
    if (way === "deny") return void (!uncertain && law.mayDeny(user) && open.delete(call));
    const isOffered = {
      card: true,
      "full-input": true,
      review: law.offersReview,
      allowance: law.offersAllowance,
    };
    if (law.denies || !law.mayVote(user) || !isOffered[way] || (call.isLong && way !== "full-input")) return;
    if (way === "allowance" && (uncertain || open.has(call))) allowances.add(kindOf(call));
    open.get(call)?.add(user);
  }

  function groundsFor(call: Call, voters: Set<User>): Grounds | undefined {
    const law = lawFor(workspace, trial, call);
    if (law.allows) return "rule";
    if (law.isMetBy(voters)) return voters.size > 1 ? "several votes" : "one vote";
    return law.offersAllowance && allowances.has(kindOf(call)) ? "allowance" : undefined;
  }

  for (const happening of history) {
    if (happening === "expiry") open.clear();
    else if ("on" in happening) hear(happening);
    else if (!lawFor(workspace, trial, happening.asked).denies) open.set(happening.asked, new Set());
    for (const [call, voters] of open) {
      const found = groundsFor(call, voters);
      if (found && open.delete(call)) grounds.set(call, found);
    }
  }
  return grounds;
}
