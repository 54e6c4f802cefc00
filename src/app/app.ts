import type { AddressInfo } from "node:net";
import type { Role } from "../config/settings.js";
import { type RunningIntake, startIntake } from "../intake/app.js";
import { createRenderer } from "../slack/render/renderer.js";
import { locateRedis, openRedis, redisWarnings } from "../store/connection.js";
import { migrate } from "../store/migration/migrate.js";
import { openQueues } from "../store/queues.js";
import { untilFormatChanges } from "../store/version.js";
import { startWitness } from "../store/witness.js";
import { createClosers } from "../support/closers.js";
import { type Logger, outageLog } from "../support/log.js";
import type { Timing } from "../support/timing.js";
import { startWorker } from "../worker/runtime/worker.js";
import { FEATURES } from "./all-features.js";
import type { ConfigInForce } from "./config-in-force.js";
import { goneAgentWarnings } from "./gone-agents.js";
import { startReloading } from "./reloading.js";
import { startServer } from "./server.js";
import { createBase, wire } from "./services.js";

/** Longer than a disconnect waits for its runs to close, and well within the 30 s that Compose allows. */
const DRAIN_MS = 15_000;

export interface AppOptions {
  inForce: ConfigInForce;
  log: Logger;
  role?: Role;
  timing?: Timing;
}

export interface RunningApp {
  port: number;
  /** Reads the config again, as SIGHUP asks. */
  reload(): Promise<void>;
  /** Resolves if the process must not go on, with the reason. */
  outdated: Promise<Error>;
  close(): Promise<void>;
}

export async function startApp({ inForce, log, role = "all", timing }: AppOptions): Promise<RunningApp> {
  const { env } = inForce.settings();
  const beganAt = performance.now();
  const base = createBase(env, log, timing);
  const closers = createClosers(log);
  closers.add(base.http.close);
  const renderer = createRenderer(base.timing, log);
  closers.add(renderer.close);

  try {
    const location = await locateRedis(env, { own: true });
    closers.add(location.stop);
    // Owners wait out an outage. Whatever answers a person, or a probe, must not.
    const patient = await openRedis(location.options, { failFast: false });
    closers.add(() => patient.disconnect());
    const noteRedis = outageLog(log, "Redis");
    patient.on("reconnecting", () => noteRedis(false)).on("ready", () => noteRedis(true));
    const hasty = await openRedis(location.options, { failFast: true });
    closers.add(() => hasty.disconnect());
    await migrate({ redis: patient, log, retentionMs: inForce.settings().config.audit_retention_ms });
    closers.add(await base.redisClock.keepTo(hasty));
    for (const redis of [patient, hasty]) closers.add(await startWitness(redis, base.redisClock.now, log));
    for (const warning of await redisWarnings(patient)) log.warn(warning);
    const queues = await openQueues(patient, base.redisClock.now);
    closers.add(queues.close);

    const front = wire(base, hasty, queues, inForce.settings);
    const back = wire(base, patient, queues, inForce.settings);
    for (const warning of await goneAgentWarnings(back())) log.warn(warning);
    let intake: RunningIntake | undefined;
    let started = false;
    const problem = (): string | undefined =>
      !started ? "starting" : intake?.isConnected() === false ? "the Slack socket is down" : undefined;
    const server = await startServer(front, { slackEvents: () => intake?.requestListener, problem }, role);
    closers.add(() => server.close().closeAllConnections());

    if (role !== "worker") intake = await startIntake(front, FEATURES, base.http);
    const worker =
      role === "slack"
        ? undefined
        : await startWorker(back, FEATURES, renderer).catch(async (error) => {
            await intake?.close();
            throw error;
          });
    closers.add(() => intake?.drain(), DRAIN_MS);
    closers.add(() => Promise.all([intake?.close(), worker?.close()]));
    const reloading = await startReloading(front, {
      inForce,
      role,
      readAt: base.redisClock.now() - (performance.now() - beganAt),
      onChange: () => worker?.reconfigure(),
    });
    closers.add(reloading.close);

    const watching = new AbortController();
    closers.add(() => watching.abort());
    const outdated = new Promise<Error>((resolve) =>
      untilFormatChanges(hasty, watching.signal).then(resolve, () => {}),
    );

    started = true;
    const { address: host, port } = server.address() as AddressInfo;
    log.info(
      { role, host, port, transport: intake && (intake.requestListener ? "http" : "socket") },
      "Switchboard is running",
    );
    return { port, reload: reloading.reload, outdated, close: closers.close };
  } catch (error) {
    await closers.close();
    throw error;
  }
}
