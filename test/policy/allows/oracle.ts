/** When a call may be allowed, worked out from docs/approvals.md. It shares no code with the product. */
import type { Call, Press, Trial, Workspace } from "./trials.js";

interface Rule {
  tool: string;
  server?: string;
  agent?: string;
  commands?: string[];
  input?: { file_path: string };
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
  if (server && !rule.server && rule.allow && ["read", "bash"].includes(rule.tool)) return false;
  return like(rule.tool, tool) && like(rule.agent ?? "*", caller);
}

/** A part is one command of a script or, as undefined, everything else about a call. */
function partsOf({ tool, server, script }: Call) {
  if (tool !== "bash") return [undefined];
  return script.isPlain && !server ? script.commands : [...script.commands, undefined];
}

function reaches({ commands, input, allow }: Rule, call: Call, part: string | undefined) {
  if (input) return call.tool !== "bash" && like(input.file_path, call.path.means);
  if (!commands) return true;
  if (allow && partsOf(call).includes(undefined)) return false;
  return commands.some((prefix) => `${part} `.startsWith(`${prefix} `));
}

/** The same for two rules that say the same, wherever they stand. */
const gist = (rule: Partial<Rule>) => JSON.stringify(rule, [...Object.keys(rule).sort(), "file_path"]);

function lawFor({ people, defaultRules }: Workspace, trial: Trial, call: Call) {
  const { agentRules, channel, requester, actsAsRequester } = trial;
  const lists: Rule[][] = [agentRules, [...channel.rules, ...defaultRules]];
  const byPart = partsOf(call).map((part) =>
    lists.flatMap((rules) =>
      rules.filter((rule) => applies(rule, call) && reaches(rule, call, part)).slice(0, 1),
    ),
  );
  const matched = byPart.flat();
  const askingParts = byPart
    .map((rules): Partial<Rule>[] => (rules.length > 0 ? rules.filter((rule) => !rule.allow) : [{}]))
    .filter((rules) => rules.length > 0);
  const asking = askingParts.flat();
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

  const consents = (user: User) => actsAsRequester && user === requester;
  const isMetBy = (voters: Set<User>) =>
    (!actsAsRequester || voters.has(requester)) &&
    demands.every((demand) => [...voters].filter((user) => counts(user, demand)).length >= demand.count);

  return {
    denies: matched.some((rule) => rule.deny),
    allows: asking.length === 0,
    offersReview: takesOne && !asking.some((rule) => rule.batch === false),
    offersAllowance:
      takesOne &&
      !asking.some((rule) => rule.allowance === false) &&
      (call.tool !== "bash" || askingParts.every((rules) => rules.some((rule) => rule.allowance))),
    scopes: askingParts.map((rules) => `${kindOf(call)} ${rules.map(gist).sort()}`),
    mayDeny: (user: User) => consents(user) || demands.some(({ names }) => isNamed(user, names)),
    mayVote: (user: User) => consents(user) || demands.some((demand) => counts(user, demand)),
    isMetBy,
  };
}

/** The calls that this history justifies allowing, each with its grounds. */
export function justified(workspace: Workspace, trial: Trial, history: Happening[]) {
  const grounds = new Map<Call, Grounds>();
  const open = new Map<Call, Set<User>>();
  const allowances: string[][] = [];

  function hear({ on: call, user, way, uncertain }: Extract<Happening, { on: Call }>) {
    const law = lawFor(workspace, trial, call);
    if (way === "deny") return void (!uncertain && law.mayDeny(user) && open.delete(call));
    const isOffered = {
      card: true,
      "full-input": true,
      review: law.offersReview,
      allowance: law.offersAllowance && law.isMetBy(new Set([user])),
    };
    if (law.denies || !law.mayVote(user) || !isOffered[way] || (call.isLong && way !== "full-input")) return;
    if (way === "allowance" && (uncertain || open.has(call))) allowances.push(law.scopes);
    open.get(call)?.add(user);
  }

  function groundsFor(call: Call, voters: Set<User>): Grounds | undefined {
    const law = lawFor(workspace, trial, call);
    if (law.allows) return "rule";
    if (law.isMetBy(voters)) return voters.size > 1 ? "several votes" : "one vote";
    const isCovered = allowances.some((granted) => law.scopes.every((scope) => granted.includes(scope)));
    return law.offersAllowance && isCovered ? "allowance" : undefined;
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
