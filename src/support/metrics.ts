import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Decision } from "../run/calls/call.js";
import type { Origin } from "../run/run.js";

export type DecisionLabels = { via: Decision["via"] | "console"; result: Decision["result"] };

const SERVICES = ["slack", "anthropic"];
const ORIGINS: Origin["kind"][] = ["person", "trigger", "schedule", "client", "session"];
const OUTCOMES = "done met not-met ungraded stopped failed expired denied not-started ended".split(" ");
const RESULTS_BY_WAY: Record<DecisionLabels["via"], Decision["result"][]> = {
  people: ["allow", "deny", "answer", "error"],
  rule: ["allow", "deny"],
  allowance: ["allow"],
  expiry: ["deny"],
  stop: ["deny"],
  backend: ["answer", "error"],
  console: ["allow", "deny", "answer"],
};

export type Metrics = ReturnType<typeof createMetrics>;

/** Figures of the whole workspace, read from Redis at each scrape. */
export interface Totals {
  liveRuns: number;
  openApprovals: number;
  oldestApprovalSeconds: number;
  spendTodayUsd: number;
  lastLossSeconds: number;
  awaitsRecovery: boolean;
}

export function createMetrics() {
  const registry = new Registry();
  const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name: `switchboard_${name}`,
    help,
    registers: [registry],
  });
  /** Each series starts at zero, since Prometheus sees no increase in one that first appears at 1. */
  function counter<Label extends string>(
    name: string,
    help: string,
    series: Record<Label, string>[],
  ): Counter<Label> {
    const made = new Counter({ ...named(name, help), labelNames: Object.keys(series[0] ?? {}) as Label[] });
    for (const labels of series) made.inc(labels, 0);
    return made;
  }
  const perService = (name: string, help: string): Counter<"service"> =>
    counter(
      name,
      help,
      SERVICES.map((service) => ({ service })),
    );
  return {
    registry,
    ready: new Gauge({ ...named("ready", "1 while /readyz answers 200"), labelNames: ["role"] }),
    configRefused: new Gauge(named("config_refused", "1 while the config on disk is not the one in force")),
    ownedRuns: new Gauge(named("owned_runs", "Runs that this process owns")),
    runsStarted: counter(
      "runs_started_total",
      "Runs that were created",
      ORIGINS.map((origin) => ({ origin })),
    ),
    runsFinished: counter(
      "runs_finished_total",
      "Times that a run's work came to an end",
      ORIGINS.flatMap((origin) => OUTCOMES.map((outcome) => ({ origin, outcome }))),
    ),
    decisions: counter(
      "decisions_total",
      "Calls that were settled, by how they were decided",
      Object.entries(RESULTS_BY_WAY).flatMap(([via, results]) => results.map((result) => ({ via, result }))),
    ),
    approvalWait: new Histogram({
      ...named("approval_wait_seconds", "How long a call waited for a person, however the wait ended"),
      buckets: [5, 15, 30, 60, 120, 300, 900, 1800, 3600, 4 * 3600, 24 * 3600],
    }),
    deliveryLag: new Histogram({
      ...named("delivery_lag_seconds", "From an answer or request being known to its post in Slack"),
      buckets: [0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60],
    }),
    reconnects: perService("reconnects_total", "Streams and sockets that had to be opened again"),
    throttled: perService("rate_limited_total", "Calls answered with 429"),
  };
}

/** The page for Prometheus. Without `totals`, when Redis is away, it has this process's own figures only. */
export function renderMetrics({ registry }: Metrics, totals: Totals | undefined): Promise<string> {
  const shared = new Registry();
  const gauge = (name: string, help: string, value: number): void =>
    new Gauge({ name: `switchboard_${name}`, help, registers: [shared] }).set(value);
  if (totals) {
    gauge("live_runs", "Runs that have an owner or a call open", totals.liveRuns);
    gauge("open_approvals", "Calls that wait for a person", totals.openApprovals);
    gauge("oldest_approval_age_seconds", "How long the oldest has waited", totals.oldestApprovalSeconds);
    gauge("spend_today_usd", "List cost of all runs since midnight UTC", totals.spendTodayUsd);
    gauge(
      "last_store_loss_timestamp_seconds",
      "When Redis was last found to have lost data, or 0",
      totals.lastLossSeconds,
    );
    gauge(
      "awaiting_recovery",
      "1 while a loss waits for `switchboard recover`",
      Number(totals.awaitsRecovery),
    );
  }
  return Registry.merge([registry, shared]).metrics();
}
