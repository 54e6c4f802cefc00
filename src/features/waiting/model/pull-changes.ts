/** What a look at a pull request adds to a run. Each change has a key, so that it counts once whoever finds it. */

import { digestOf } from "../../../config/digest.js";
import { type Change, mergeChanges, type Snapshot } from "../../../run/change.js";
import type { Run } from "../../../run/run.js";
import type { SharedMs } from "../../../run/time.js";
import type { Update } from "../../../run/waiting/wait.js";
import { addingUpdates } from "../../../run/waiting/wait-steps.js";
import { label } from "../../../view/blocks.js";
import { plural } from "../../../view/words.js";
import { problemLine } from "./pulls.js";

/** `id` changes when it is run again, and `result` is unset while it runs. */
export interface Check {
  id: string;
  name: string;
  result?: string;
  url?: string;
}

/** A comment, or with a `verdict` a review. */
export interface Remark {
  key: string;
  by?: string;
  at: number;
  text: string;
  url: string;
  verdict?: string;
  /** The file and line. */
  place?: string;
}

export interface PullFacts {
  author?: string;
  openedAt: number;
  closedAt?: number;
  isMerged: boolean;
  commit: string;
  checks: Check[];
  remarks: Remark[];
  /** Those of the remarks' authors who have write access. */
  writers: string[];
  /** The token's own account. */
  self?: string;
}

export type Look = PullFacts | { problem: string };

type Found = Pick<Update, "heading" | "said"> & { key: string; isQuiet?: boolean };

const PASSING = ["success", "neutral", "skipped"];
const LISTED_CHECKS = 30;
const VERDICTS: Record<string, string> = { APPROVED: "approves", CHANGES_REQUESTED: "asks for changes to" };

/** GitHub's times are in whole seconds. */
const isDuring = ({ createdAt }: Run, at: number): boolean => at > createdAt - 1_000;

/** What was said before the run began is no news. */
export function isNewRemark(run: Run, url: string, { key, at }: Remark): boolean {
  return isDuring(run, at) && !run.pulls?.[url]?.seen.includes(key);
}

export function afterLook(snapshot: Snapshot, url: string, look: Look, now: SharedMs): Change | undefined {
  const { run } = snapshot;
  const { seen = [], withheld = 0 } = run.pulls?.[url] ?? {};
  const isNew = ({ key }: { key: string }): boolean => !seen.includes(key);
  const isProblem = "problem" in look;
  const found = (isProblem ? problemOf(run, url, look.problem) : changesIn(run, url, look)).filter(isNew);
  const strangers = isProblem ? [] : look.remarks.filter((each) => isNew(each) && !isHeard(look, each));
  if (found.length + strangers.length === 0) return undefined;

  const progress = {
    seen: [...seen, ...[...found, ...strangers].map(({ key }) => key)],
    withheld: withheld + strangers.length,
  };
  const updates = found.map(({ key, isQuiet, ...content }, index): Update => {
    const stamp = { id: `update:${url}:${key}`, at: now + index / 1000 };
    return { type: "update", source: "pull", ...stamp, ...content, dueAt: isQuiet ? undefined : now };
  });
  return mergeChanges([
    { run: { pulls: { ...run.pulls, [url]: progress } } },
    addingUpdates(snapshot, updates),
  ]);
}

/** Each wait is told once. */
function problemOf({ wait }: Run, url: string, problem: string): Found[] {
  return wait ? [{ key: `problem:${wait.id}`, heading: problemLine(url, problem) }] : [];
}

function changesIn(run: Run, url: string, pull: PullFacts): Found[] {
  const heard = pull.remarks.filter((each) => isHeard(pull, each)).sort((a, b) => a.at - b.at);
  const remarks = heard.map((remark) => remarkOf(run, url, pull, remark));
  const how = pull.isMerged ? "merged" : "closed without being merged";
  const closing = { key: `${how}:${pull.closedAt}`, heading: `${url} was ${how}.` };
  return [...finishedChecks(url, pull), ...remarks, ...(pull.closedAt === undefined ? [] : [closing])];
}

function isHeard({ writers }: PullFacts, { by = "" }: Remark): boolean {
  return writers.includes(by);
}

/** Checks can be added or run again, so the same commit can finish more than once. */
function finishedChecks(url: string, { checks, commit }: PullFacts): Found[] {
  if (checks.length === 0 || checks.some(({ result }) => !result)) return [];
  const failed = checks.filter(({ result = "" }) => !PASSING.includes(result));
  const outcome = failed.length > 0 ? `${failed.length} did not pass` : "none failed";
  const lines = failed
    .slice(0, LISTED_CHECKS)
    .map((each) => `\n${label(each.name)}: ${each.result} ${each.url ?? ""}`);
  return [
    {
      key: `checks:${digestOf(checks.map(({ id, result }) => `${id}:${result}`).sort())}`,
      heading: `${plural(checks.length, "check")} finished on commit ${commit.slice(0, 7)} of ${url}: ${outcome}.`,
      said: failed.length > 0 ? { author: "GitHub", text: lines.join(""), files: [] } : undefined,
    },
  ];
}

function remarkOf(run: Run, url: string, pull: PullFacts, remark: Remark): Found {
  const { key, by = "", verdict, place, text } = remark;
  const deed = verdict ? (VERDICTS[verdict] ?? "has reviewed") : "comments on";
  // An agent may comment through an MCP server, as another account than the token's, but only while it is awake.
  const mayBeOwn =
    by === pull.author && isDuring(run, pull.openedAt) && remark.at <= (run.wait?.since ?? Infinity);
  return {
    key,
    heading: `${label(by)} ${deed} ${url} (${remark.url}).`,
    said: text ? { author: by, text: place ? `(at ${place}) ${text}` : text, files: [] } : undefined,
    isQuiet: by === pull.self || mayBeOwn,
  };
}
