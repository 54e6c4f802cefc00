import { randomBytes } from "node:crypto";

export type Conclusion = "success" | "failure" | "neutral" | "cancelled" | "skipped" | "timed_out";
export type Permission = "admin" | "write" | "read";

export interface Remark {
  id: number;
  by: string;
  body: string;
  at: string;
}

/** A review that is `PENDING` is a draft. */
export interface Review extends Remark {
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "PENDING";
}

export interface LineComment extends Remark {
  review: Review;
  path: string;
  line: number;
}

export interface Check {
  id: number;
  sha: string;
  name: string;
  at: string;
  /** Unset while it runs. */
  conclusion?: Conclusion;
  /** Whether it is a commit status, which is what services outside Actions often report. */
  isStatus: boolean;
}

export interface Repository {
  id: number;
  owner: string;
  name: string;
  /** By login. Every repository is private, so nobody else's token can see it. */
  collaborators: Record<string, Permission>;
  pulls: Pull[];
  checks: Check[];
}

export interface Pull extends Remark {
  repository: Repository;
  number: number;
  sha: string;
  comments: Remark[];
  reviews: Review[];
  lineComments: LineComment[];
  closedAt?: string;
  mergedBy?: string;
}

export interface Token {
  login: string;
  /** A fine-grained token cannot be granted Checks. */
  isFineGrained?: boolean;
}

/** What people and CI do to a pull request. */
export interface PullDriver {
  url: string;
  /** Adds a commit, which has no checks yet. */
  push(): void;
  /** Reports a check on the newest commit, in place of any with that name. Without a conclusion it is running. */
  check(name: string, conclusion?: Conclusion): void;
  status(name: string, conclusion?: "success" | "failure"): void;
  comment(by: string, body: string): void;
  /** Returns what submits it, if it is a draft. */
  review(by: string, state: Review["state"], body?: string, onLine?: string): () => void;
  merge(by: string): void;
  close(): void;
}

let lastId = 4_000_000_000;

export function nextId(): number {
  return ++lastId;
}

/** GitHub's times are in whole seconds. */
function now(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}

/** It is on the host of its API, as a repository on an Enterprise Server is. */
export function webUrl({ owner, name }: Repository): string {
  return `https://127.0.0.1/${owner}/${name}`;
}

const newSha = (): string => randomBytes(20).toString("hex");
const remark = (by: string, body: string): Remark => ({ id: nextId(), by, body, at: now() });

export function openPull(repository: Repository, by: string, title: string): PullDriver {
  const pull: Pull = {
    ...remark(by, title),
    repository,
    number: repository.pulls.length + 1,
    sha: newSha(),
    comments: [],
    reviews: [],
    lineComments: [],
  };
  repository.pulls.push(pull);

  function report(name: string, conclusion: Conclusion | undefined, isStatus: boolean): void {
    const others = repository.checks.filter((each) => each.sha !== pull.sha || each.name !== name);
    repository.checks = [...others, { id: nextId(), sha: pull.sha, name, at: now(), conclusion, isStatus }];
  }

  return {
    url: `${webUrl(repository)}/pull/${pull.number}`,
    push: () => void Object.assign(pull, { sha: newSha() }),
    check: (name, conclusion) => report(name, conclusion, false),
    status: (name, conclusion) => report(name, conclusion, true),
    comment: (author, body) => void pull.comments.push(remark(author, body)),
    review(author, state, body = "", onLine = "") {
      const review = { ...remark(author, body), state };
      pull.reviews.push(review);
      if (onLine)
        pull.lineComments.push({ ...remark(author, onLine), review, path: "src/pool.ts", line: 12 });
      return () => void Object.assign(review, { state: "COMMENTED", at: now() });
    },
    merge: (mergedBy) => void Object.assign(pull, { closedAt: now(), mergedBy }),
    close: () => void Object.assign(pull, { closedAt: now() }),
  };
}
