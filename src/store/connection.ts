import { once } from "node:events";
import { isIP } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { Redis, type RedisOptions } from "ioredis";
import { OperatorError } from "../support/errors.js";
import { isReadOnly } from "./outage.js";
import { attachPrivateRedis } from "./private-redis.js";

export interface RedisLocation {
  options: RedisOptions;
  /** Call it after closing every connection. */
  stop(): Promise<void>;
}

const CONNECT_TIMEOUT_MS = 20_000;
const MAX_RECONNECT_DELAY_MS = 500;
/** Half of the three seconds that Slack allows for an ack. */
const FAIL_FAST_TIMEOUT_MS = 1_500;

/** The Redis at the URL, or else the private one. `own` is for the one process that serves from it. */
export async function locateRedis(
  settings: { redisUrl?: string; dataDir: string },
  { own = false } = {},
): Promise<RedisLocation> {
  if (settings.redisUrl) return { options: optionsFor(settings.redisUrl), stop: async () => {} };
  const { socketPath, stop } = await attachPrivateRedis(settings.dataDir, own);
  return { options: { path: socketPath }, stop };
}

/**
 * A connection that is ready, and reconnects for ever. With `failFast`, a command fails during an
 * outage and is never sent later, so someone who was told "not recorded" is not surprised afterwards.
 */
export async function openRedis(options: RedisOptions, { failFast }: { failFast: boolean }): Promise<Redis> {
  const redis = new Redis({
    ...options,
    retryStrategy: (attempt) => Math.min(attempt * 50, MAX_RECONNECT_DELAY_MS),
    // After a promotion the address leads to the new primary, but an open connection stays with the old one.
    reconnectOnError: isReadOnly,
    ...(failFast
      ? {
          enableOfflineQueue: false,
          autoResendUnfulfilledCommands: false,
          commandTimeout: FAIL_FAST_TIMEOUT_MS,
        }
      : { maxRetriesPerRequest: null }),
  });
  // Every failed reconnect is an event; callers learn of an outage from their commands and from `status`.
  redis.on("error", () => {});
  try {
    await once(redis, "ready", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return redis;
  } catch (error) {
    redis.disconnect();
    const { name, message, code } = error as NodeJS.ErrnoException;
    const reason = name === "AbortError" ? "no answer" : message || code;
    const address = options.path ?? `${options.host}:${options.port}`;
    // Without `cause`: a refused handshake carries its arguments, the password among them.
    throw new OperatorError(
      "redis_unreachable",
      `Cannot connect to Redis at ${address} (${reason}). Check that it is running, and REDIS_URL.`,
    );
  }
}

/** Settings under which Redis can lose runs. From INFO, since hosted servers refuse CONFIG. */
export async function redisWarnings(redis: Redis): Promise<string[]> {
  const info = await redis.info();
  const field = (name: string): string | undefined => new RegExp(`^${name}:(.*)$`, "m").exec(info)?.[1];
  const warnings: string[] = [];
  if (Number.parseFloat(field("redis_version") ?? "") < 6.2) {
    warnings.push(`Redis ${field("redis_version")} is too old to record a run. Upgrade to 6.2 or later.`);
  }
  if (field("aof_enabled") === "0") {
    warnings.push(
      "Redis has append-only persistence off, so a restart can lose runs, decisions and audit entries. Set `appendonly yes`.",
    );
  }
  const policy = field("maxmemory_policy");
  if (policy && policy !== "noeviction") {
    warnings.push(
      `Redis may evict keys (its policy is ${policy}), which can lose runs and repeat messages. Set \`maxmemory-policy noeviction\`.`,
    );
  }
  return warnings;
}

function optionsFor(redisUrl: string): RedisOptions {
  if (redisUrl.startsWith("/")) return { path: redisUrl };
  const url = URL.canParse(redisUrl) ? new URL(redisUrl) : undefined;
  if (!url?.hostname || !/^rediss?:$/.test(url.protocol) || !/^\/?\d*$/.test(url.pathname)) {
    throw new OperatorError(
      "bad_redis_url",
      "REDIS_URL must be a socket's path, or look like redis://user:password@host:6379/0 (rediss:// for TLS) with the password percent-encoded.",
    );
  }
  const host = url.hostname.replace(/^\[|\]$/g, "");
  return {
    host,
    port: Number(url.port || 6379),
    db: Number(url.pathname.slice(1)),
    username: percentDecode(url.username) || undefined,
    password: percentDecode(url.password) || undefined,
    // Hosted servers route on the TLS server name, which Node sends only when asked.
    ...(url.protocol === "rediss:" && { tls: isIP(host) ? {} : { servername: host } }),
  };
}
