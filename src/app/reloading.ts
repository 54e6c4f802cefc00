import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { digestOf } from "../config/digest.js";
import type { Role } from "../config/settings.js";
import type { InForce } from "../operations/services.js";
import { HEARTBEAT_MS, type Process, processStore, type ReloadResult } from "../store/processes.js";
import { repeat } from "../support/async.js";
import type { ConfigInForce } from "./config-in-force.js";
import { goneAgentWarnings } from "./gone-agents.js";
import { warnOfIdleRules } from "./rule-warnings.js";

const POLL_MS = 1_000;

type Cause = "command" | "SIGHUP" | "file";

export interface ReloadingOptions {
  inForce: ConfigInForce;
  role: Role;
  /** When the config in force was read, by `sharedNow`. */
  readAt: number;
  onChange(): void;
}

export interface Reloading {
  reload(): Promise<void>;
  close(): Promise<void>;
}

/** Lists this process in Redis, and reloads its config when a file changes or `switchboard reload` asks. */
export async function startReloading(services: InForce, options: ReloadingOptions): Promise<Reloading> {
  const { db, store, sharedNow, metrics, timing, log } = services();
  const processes = processStore({ db });
  const { inForce, role, onChange } = options;
  const self = { id: randomUUID(), name: `${hostname()}:${process.pid}`, role };
  const closing = new AbortController();
  /** A reload needs no Redis, so its audit entry may have to wait for one. */
  const unaudited: string[] = [];
  let { readAt } = options;
  let result: ReloadResult = {
    kind: "unchanged",
    config: digestOf(services().config),
    problems: [],
    needRestart: [],
  };
  let saved: Process | undefined;
  let hangUp: Promise<void> | undefined;

  async function warnAgain(): Promise<void> {
    void warnOfIdleRules(services(), log);
    for (const warning of await goneAgentWarnings(services())) log.warn(warning);
  }

  async function reload(cause: Cause, askedAt = 0): Promise<void> {
    const beganAt = Math.max(askedAt, sharedNow());
    const next = await (cause === "file" ? inForce.rereadIfSettled() : inForce.reread());
    if (!next) return;
    const before = result.config;
    result = next;
    readAt = Math.max(readAt, beganAt);
    const { kind, problems, needRestart } = result;
    metrics.configRefused.set(Number(kind === "refused"));
    const detail = {
      reloaded: `${before} to ${result.config}`,
      unchanged: before,
      refused: problems.join(" "),
    };
    unaudited.push(`${kind} (${cause}, ${role} ${self.name}): ${detail[kind]}`);
    if (kind === "refused") log.error({ problems }, "config not reloaded");
    else log.info({ config: result.config }, `config ${kind}`);
    if (needRestart.length > 0) log.warn({ variables: needRestart }, "these changes need a restart");
    if (kind === "reloaded") {
      onChange();
      warnAgain().catch((err) => log.warn({ err }, "could not check the live runs against the config"));
    }
  }

  async function report(): Promise<void> {
    for (let outcome = unaudited[0]; outcome; outcome = unaudited[0]) {
      await store.audit({}, { action: "reload", who: "operator", outcome });
      unaudited.shift();
    }
    const listing = { ...self, seenAt: sharedNow(), readAt, result };
    if (saved?.result === result && listing.seenAt < saved.seenAt + HEARTBEAT_MS) return;
    await processes.saveProcess(listing);
    saved = listing;
  }

  async function look(): Promise<void> {
    const askedAt = await processes.reloadAskedAt();
    if (askedAt > readAt) await reload("command", askedAt);
    await report();
  }

  const lookAtFiles = (): Promise<void> => reload("file");
  const logFailure = (err: unknown): void => log.error({ err }, "could not reload the config");

  // Listing forgets the processes that have died. A Redis that is full must not keep this one from starting.
  await processes
    .listProcesses()
    .then(report)
    .catch((err) => log.debug({ err }, "could not list this process"));
  const looking = repeat(POLL_MS, closing.signal, look, (err) =>
    log.debug({ err }, "could not look for a reload"),
  );
  const watching = repeat(timing.configMs, closing.signal, lookAtFiles, logFailure);
  return {
    reload() {
      hangUp = reload("SIGHUP").catch(logFailure);
      return hangUp;
    },
    async close() {
      closing.abort();
      await Promise.all([looking, watching, hangUp]);
      if (db.isUp()) await report().finally(() => processes.removeProcess(self.id));
    },
  };
}
