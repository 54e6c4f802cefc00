import type { Redis } from "ioredis";
import { createAgentsApi } from "../agents/api.js";
import { connectionOf, createAgentsClient } from "../agents/client.js";
import type { Env, Settings } from "../config/settings.js";
import type { Adapters, InForce, Services } from "../operations/services.js";
import type { WithoutStore } from "../operations/steering/running-sessions.js";
import { createPacer, type Pacer } from "../pacing/pacer.js";
import { AGENT_READS } from "../pacing/rate-limits.js";
import { createSlackApi } from "../slack/api.js";
import { createSlackClient } from "../slack/client.js";
import { createSlackClock } from "../slack/clock.js";
import { createPeople } from "../slack/directory/people.js";
import { createRedisClock, type RedisClock } from "../store/clock.js";
import { type Database, NO_DATABASE } from "../store/database.js";
import { createDirectory } from "../store/directory.js";
import { notMigrated, unmigratedStore } from "../store/migration/unmigrated-store.js";
import { openQueues, type Queues } from "../store/queues.js";
import { createRunStore } from "../store/runs.js";
import { createTransactions } from "../store/transact.js";
import { sleep } from "../support/async.js";
import { derived } from "../support/derived.js";
import { createHttp, type Http } from "../support/http.js";
import { createLogger, type Logger } from "../support/log.js";
import { createMetrics } from "../support/metrics.js";
import { TIMING } from "../support/timing.js";
import { countChange } from "./counting.js";
import { withRedis } from "./with-redis.js";

/** What a process has one of. */
export interface Base extends Pick<Adapters, "env" | "clock" | "metrics" | "timing" | "log"> {
  http: Http;
  redisClock: RedisClock;
}

export function createBase(env: Env, log: Logger, timing = TIMING): Base {
  return {
    env,
    http: createHttp(env),
    clock: createSlackClock(),
    redisClock: createRedisClock(),
    metrics: createMetrics(),
    timing,
    log,
  };
}

function clientsOf(base: Base, pacer: Pacer, db: Database): Pick<Adapters, "slack" | "agents" | "people"> {
  const { env, metrics, timing, log } = base;
  const { fetch } = base.http;
  const web = createSlackClient({
    token: env.slackBotToken,
    apiUrl: env.slackApiUrl,
    fetch: base.clock.watch(fetch),
    timing,
    log,
  });
  const slack = createSlackApi({ web, pacer, metrics, fetch });
  const agents = createAgentsApi(
    createAgentsClient({ ...connectionOf(env), fetch, timing }),
    {
      take: (priority, signal) => pacer.take([AGENT_READS], priority, signal),
      pause: (ms) => pacer.pause(AGENT_READS, ms),
    },
    timing,
    metrics,
    base.redisClock.now,
  );
  return { slack, agents, people: createPeople(slack, db, timing.minuteMs, base.redisClock.now) };
}

/** Everything that rests on one Redis connection. `queues` may rest on another. */
export function wire(
  base: Base,
  redis: Redis,
  queues: Queues,
  settings: () => Settings,
  auditRetentionMs = (): number => settings().config.audit_retention_ms,
): InForce {
  const { http, redisClock, ...rest } = base;
  const { metrics, timing, log } = base;
  const sharedNow = redisClock.now;
  const store = createRunStore(redis, auditRetentionMs, sharedNow, (before, change, { run }) =>
    countChange(metrics, before, change, run, sharedNow()),
  );
  const adapters: Adapters = {
    ...rest,
    ...clientsOf(base, createPacer(redis, timing.minuteMs), store.db),
    sharedNow,
    fetch: http.patientFetch,
    db: store.db,
    store,
    queues,
    transactions: createTransactions(store, queues, log),
    directory: createDirectory(redis),
  };
  return derived(settings, (current) => ({ ...adapters, ...current }));
}

/** For a command that needs more than Redis. Only listing and stopping runs can be done before the store is migrated. */
export function withServices<T>(
  settings: Settings,
  use: (services: Services) => Promise<T>,
  { evenUnmigrated = false } = {},
): Promise<T> {
  return withRedis(settings.env, async (redis, isMigrated) => {
    if (!isMigrated && !evenUnmigrated) throw notMigrated();
    const base = createBase(settings.env, createLogger("silent"));
    const stopKeepingTime = await base.redisClock.keepTo(redis);
    let queues: Queues | undefined;
    try {
      queues = await openQueues(redis, base.redisClock.now);
      // A command may be run far from the server's config, so it never trims the audit log.
      const services = wire(
        base,
        redis,
        queues,
        () => settings,
        () => Infinity,
      )();
      if (isMigrated) return await use(services);
      const store = unmigratedStore(redis, services.store);
      return await use({ ...services, store, transactions: createTransactions(store, queues, base.log) });
    } finally {
      stopKeepingTime();
      await Promise.all([queues?.close(), base.http.close()]);
    }
  });
}

/** For the emergency stop, when Redis is away. Nothing paces its few calls, but a 429 is waited out. */
export async function withoutStore(
  settings: Settings,
  use: (services: WithoutStore) => Promise<void>,
): Promise<void> {
  const base = createBase(settings.env, createLogger("silent"));
  const pacer: Pacer = { take: async () => {}, pause: (_, ms) => sleep(ms) };
  await use({ ...settings, ...clientsOf(base, pacer, NO_DATABASE) }).finally(base.http.close);
}
