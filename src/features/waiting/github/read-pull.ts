import { z } from "zod";
import type { Check, PullFacts, Remark } from "../model/pull-changes.js";
import type { PullAddress } from "../model/pulls.js";
import { GitHubRefusal, type Reader } from "./client.js";

const REPO = "/repos/{owner}/{repo}";
type Repository = Pick<PullAddress, "owner" | "repo">;

/** An account that has been deleted is null. */
const login = z
  .object({ login: z.string() })
  .nullable()
  .transform((user) => user?.login);
const time = z.string().transform(Date.parse);

const pullSchema = z.object({
  user: login,
  created_at: time,
  closed_at: time.nullable(),
  state: z.string(),
  merged: z.boolean(),
  head: z.object({ sha: z.string() }),
});

const authored = z.object({ id: z.number(), user: login, body: z.string().nullish(), html_url: z.string() });
const commentsSchema = z.array(
  authored.extend({
    created_at: time,
    path: z.string().optional(),
    line: z.number().nullish(),
    pull_request_review_id: z.number().nullish(),
  }),
);
const reviewsSchema = z.array(authored.extend({ state: z.string(), submitted_at: time.nullish() }));

/** A check run and a workflow run have these in common. */
const runSchema = z
  .object({
    id: z.number(),
    name: z.string().nullish(),
    conclusion: z.string().nullable(),
    status: z.string().nullable(),
    html_url: z.string().nullable(),
    run_attempt: z.number().default(1),
  })
  .transform(
    ({ id, name, status, conclusion, html_url, run_attempt }): Check => ({
      id: `${id}.${run_attempt}`,
      name: name ?? "",
      result: status === "completed" ? (conclusion ?? status) : undefined,
      url: html_url ?? undefined,
    }),
  );
const statusSchema = z
  .object({ id: z.number(), context: z.string(), state: z.string(), target_url: z.string().nullable() })
  .transform(
    ({ id, context, state, target_url }): Check => ({
      id: String(id),
      name: context,
      result: state === "pending" ? undefined : state,
      url: target_url ?? undefined,
    }),
  );

const checkRunsSchema = z.object({ check_runs: z.array(runSchema) }).transform((all) => all.check_runs);
const workflowRunsSchema = z
  .object({ workflow_runs: z.array(runSchema) })
  .transform((all) => all.workflow_runs);
const statusesSchema = z.object({ statuses: z.array(statusSchema) }).transform((all) => all.statuses);
const permissionSchema = z.object({ permission: z.string() });

/** For what a token may be refused and the rest can do without. */
function orNothing(error: unknown): undefined {
  if (!(error instanceof GitHubRefusal)) throw error;
}

/** One request at a time, as GitHub asks. Only the remarks that `isNew` picks are kept. */
export async function readPull(
  github: Reader,
  { owner, repo, number }: PullAddress,
  isNew: (remark: Remark) => boolean,
): Promise<PullFacts> {
  const pull = await github.get(`${REPO}/pulls/{number}`, { owner, repo, number }, pullSchema);
  const checks = await readChecks(github, { owner, repo }, pull.head.sha);
  const remarks = (await readRemarks(github, { owner, repo, number })).filter(isNew);

  const writers: string[] = [];
  // `author_association` does not say who may write.
  for (const username of new Set(remarks.flatMap(({ by }) => by ?? []))) {
    const path = `${REPO}/collaborators/{username}/permission`;
    const access = await github.get(path, { owner, repo, username }, permissionSchema).catch(orNothing);
    if (access?.permission === "admin" || access?.permission === "write") writers.push(username);
  }
  return {
    author: pull.user,
    openedAt: pull.created_at,
    closedAt: pull.state === "closed" ? (pull.closed_at ?? 0) : undefined,
    isMerged: pull.merged,
    commit: pull.head.sha,
    checks,
    remarks,
    writers,
    self: remarks.length > 0 ? await github.get("/user", {}, login).catch(orNothing) : undefined,
  };
}

async function readChecks(github: Reader, of: Repository, sha: string): Promise<Check[]> {
  const commit = { ...of, ref: sha };
  // A fine-grained token cannot be granted Checks, but it can be granted Actions.
  const runs =
    (await github.list(`${REPO}/commits/{ref}/check-runs`, commit, checkRunsSchema).catch(orNothing)) ??
    (await github.list(`${REPO}/actions/runs`, { ...of, head_sha: sha }, workflowRunsSchema));
  return [...runs, ...(await github.list(`${REPO}/commits/{ref}/status`, commit, statusesSchema))];
}

function wordsOf({ user, body, html_url }: z.output<typeof authored>): Pick<Remark, "by" | "text" | "url"> {
  return { by: user, text: body ?? "", url: html_url };
}

async function readRemarks(github: Reader, of: Omit<PullAddress, "url">): Promise<Remark[]> {
  const reviews = await github.list(`${REPO}/pulls/{number}/reviews`, of, reviewsSchema);
  const comments = [
    ...(await github.list(`${REPO}/pulls/{number}/comments`, of, commentsSchema)),
    ...(await github.list(`${REPO}/issues/{number}/comments`, of, commentsSchema)),
  ];
  return [
    // A draft has no time. A lone comment on a line comes inside an empty review.
    ...reviews.flatMap(({ state, submitted_at: at, ...review }) =>
      at && (review.body || state !== "COMMENTED")
        ? { ...wordsOf(review), key: `review:${review.id}`, at, verdict: state }
        : [],
    ),
    ...comments.map(({ path, line, created_at, pull_request_review_id: review, ...comment }) => ({
      ...wordsOf(comment),
      key: `${path ? "line" : "comment"}:${comment.id}`,
      // It was created with its review's draft, which may be long before anyone could see it.
      at: reviews.find(({ id }) => id === review)?.submitted_at ?? created_at,
      place: path && [path, line ?? []].flat().join(":"),
    })),
  ];
}
