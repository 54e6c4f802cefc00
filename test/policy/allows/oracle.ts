/** When a call may be allowed, worked out from docs/approvals.md and docs/rules.md. It shares no code with the product. */
import { type Call, type Command, OUTPUTS, type Press, type Trial, type Workspace } from "./trials.js";

interface Rule {
  tool: string;
  server?: string;
  agent?: string;
  commands?: string[];
  read_only?: true | string[];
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

function applies(rule: Rule, { tool, server, caller }: Pick<Call, "tool" | "server" | "caller">) {
  if (rule.server && !(server && like(rule.server, server))) return false;
  if (server && !rule.server && rule.allow && ["read", "bash"].includes(rule.tool)) return false;
  return like(rule.tool, tool) && like(rule.agent ?? "*", caller);
}

/** A part is one command of a script or, as undefined, everything else about a call. */
function partsOf({ tool, server, script }: Call) {
  if (tool !== "bash") return [undefined];
  return script.isPlain && !server ? script.commands : [...script.commands, undefined];
}

/** The prefixes among those drawn that are themselves reads. */
const READS = ["git log", "ls"];

/** The folders in which something can be written with nobody asked. */
type Writable = Set<"outputs" | "anywhere">;

const folderOf = ({ input }: Partial<Rule>) =>
  input?.file_path.startsWith(OUTPUTS) ? "outputs" : "anywhere";

function writableByRules(lists: Rule[][]): Writable {
  const writable: Writable = new Set();
  for (const caller of ["Lead", "dba"])
    for (const tool of ["bash", "write", "edit"])
      for (const folder of ["outputs", "anywhere"] as const) {
        const lets = (rule: Rule) => {
          if (rule.commands) return rule.commands.some((prefix) => !READS.includes(prefix));
          return rule.input
            ? tool !== "bash" && [folder, "anywhere"].includes(folderOf(rule))
            : !rule.read_only;
        };
        const says = lists.flatMap((rules) =>
          rules
            .filter((rule) => applies(rule, { tool, caller }))
            .filter((rule) => (rule.allow ? lets(rule) : !(rule.commands ?? rule.read_only ?? rule.input)))
            .slice(0, 1),
        );
        if (says.length > 0 && says.every((rule) => rule.allow)) writable.add(folder);
      }
  return writable;
}

function onlyReads({ text, reads, namesFolder }: Command, writable: Writable) {
  const isConfigOpen = writable.has("anywhere") || (writable.has("outputs") && !namesFolder);
  return !!reads && !(text.startsWith("git") && isConfigOpen);
}

/** `also` is where a rule that asks applies on top of the next one that matches. */
function reaches(rule: Rule, call: Call, part: Command | undefined, writable: Writable): boolean | "also" {
  const { commands, read_only, input, allow, deny } = rule;
  const loosely = !allow && (deny ? true : "also");
  if (input) {
    if (call.tool === "bash" || !like(input.file_path, call.path.means)) return false;
    return typeof call.path.text === "string" || loosely;
  }
  if (!commands && !read_only) return true;
  if (!part || ((allow || read_only) && partsOf(call).includes(undefined))) return false;
  if (read_only)
    return (
      onlyReads(part, writable) &&
      (read_only === true || read_only.some((name) => part.begins.includes(name)))
    );
  const begun = commands?.filter((prefix) => part.begins.includes(prefix)) ?? [];
  if (allow) return begun.some((prefix) => !READS.includes(prefix) || onlyReads(part, writable));
  return begun.length > 0 || (!!commands?.some((prefix) => prefix === part.holds) && loosely);
}

function foldersUnder(rules: Partial<Rule>[]) {
  const limited = rules.filter((rule) => rule.commands ?? rule.read_only ?? rule.input);
  const writing = limited.filter(
    (rule) => !(rule.read_only ?? rule.commands?.every((each) => READS.includes(each))),
  );
  return limited.length > 0 ? writing.map(folderOf) : ["anywhere" as const];
}

/** The same for two rules that say the same, wherever they stand. */
const gist = (rule: Partial<Rule>) => JSON.stringify(rule, [...Object.keys(rule).sort(), "file_path"]);

function lawFor({ people, defaultRules }: Workspace, trial: Trial, call: Call, byAllowances: Writable) {
  const { agentRules, channel, requester, actsAsRequester } = trial;
  const lists: Rule[][] = [agentRules, [...channel.rules, ...defaultRules]];
  const writable = new Set([...writableByRules(lists), ...byAllowances]);
  const onTop: Rule[] = [];
  const byPart = partsOf(call).map((part) =>
    lists.flatMap((rules) => {
      for (const rule of rules.filter((each) => applies(each, call))) {
        const reach = reaches(rule, call, part, writable);
        if (reach === true) return [rule];
        if (reach) onTop.push(rule);
      }
      return [];
    }),
  );
  const matched = byPart.flat();
  const goesPastARead = partsOf(call).some((part, at) =>
    byPart[at].some(({ commands }) => {
      const begun = commands?.filter((prefix) => part.begins.includes(prefix));
      return begun?.every((prefix) => READS.includes(prefix)) && !onlyReads(part, writable);
    }),
  );
  const askingParts = byPart
    .map((rules): Partial<Rule>[] => (rules.length > 0 ? rules.filter((rule) => !rule.allow) : [{}]))
    .filter((rules) => rules.length > 0);
  const asking = [...askingParts.flat(), ...onTop];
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
      onTop.length === 0 &&
      !goesPastARead &&
      !asking.some((rule) => rule.allowance === false) &&
      (call.tool !== "bash" || askingParts.every((rules) => rules.some((rule) => rule.allowance))),
    scopes: askingParts.map((rules) => `${kindOf(call)} ${rules.map(gist).sort()}`),
    /** Where an allowance for this call would let files be written. */
    opens: call.server || call.tool === "read" ? [] : askingParts.flatMap(foldersUnder),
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
  const writable: Writable = new Set();

  function hear({ on: call, user, way, uncertain }: Extract<Happening, { on: Call }>) {
    const law = lawFor(workspace, trial, call, writable);
    if (way === "deny") return void (!uncertain && law.mayDeny(user) && open.delete(call));
    const isOffered = {
      card: true,
      "full-input": true,
      review: law.offersReview,
      allowance: law.offersAllowance && law.isMetBy(new Set([user])),
    };
    if (law.denies || !law.mayVote(user) || !isOffered[way] || (call.isLong && way !== "full-input")) return;
    if (way === "allowance" && (uncertain || open.has(call))) allowances.push(law.scopes);
    if (way === "allowance" && !uncertain && open.has(call))
      for (const folder of law.opens) writable.add(folder);
    open.get(call)?.add(user);
  }

  function groundsFor(call: Call, voters: Set<User>): Grounds | undefined {
    const law = lawFor(workspace, trial, call, writable);
    if (law.allows) return "rule";
    if (law.isMetBy(voters)) return voters.size > 1 ? "several votes" : "one vote";
    const isCovered = allowances.some((granted) => law.scopes.every((scope) => granted.includes(scope)));
    return law.offersAllowance && isCovered ? "allowance" : undefined;
  }

  for (const happening of history) {
    if (happening === "expiry") open.clear();
    else if ("on" in happening) hear(happening);
    else if (!lawFor(workspace, trial, happening.asked, writable).denies)
      open.set(happening.asked, new Set());
    for (const [call, voters] of open) {
      if (lawFor(workspace, trial, call, writable).denies && open.delete(call)) continue;
      const found = groundsFor(call, voters);
      if (found && open.delete(call)) grounds.set(call, found);
    }
  }
  return grounds;
}
