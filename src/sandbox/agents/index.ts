import type { z } from "zod";
import { SessionDriver } from "./driver/session-driver.js";
import { found, Interrupted } from "./errors.js";
import { type ApiCall, Faults } from "./faults.js";
import { serve } from "./http/server.js";
import type { Catalog, Saved, Secret } from "./model/catalog.js";
import type { agentSchema, credentialSchema, environmentSchema } from "./model/catalog-schemas.js";
import { Deployment, type deploymentSchema, type RunErrorType } from "./model/deployments.js";
import type { StreamFault } from "./model/event-faults.js";
import type { Memory } from "./model/memories.js";
import { createService } from "./model/service.js";
import type { Session } from "./model/session.js";
import { createSession } from "./model/session-admin.js";
import type { createSessionSchema } from "./model/session-schemas.js";
import type { Thread } from "./model/thread.js";
import { DEFAULT_SETTINGS, type Settings } from "./settings.js";
import { createMailbox, textBlocks } from "./support.js";

export type { SessionDriver };
export { Interrupted };

type AgentParams = Partial<z.input<typeof agentSchema>>;
type Agent = ReturnType<Catalog["addAgent"]>;
type Script = (session: SessionDriver) => unknown;
/** Part of the first message, a pattern for it, or any test. */
type Matcher = string | RegExp | ((session: SessionDriver) => boolean);

/** `prompt` becomes the first message. */
type Prompted<Schema extends z.ZodType> = Omit<z.input<Schema>, "initial_events"> & { prompt: string };

interface DeploymentDriver {
  id: string;
  /** Fires as if on its schedule. Throws if that made no session. */
  fires(): SessionDriver;
  failsToFire(error: RunErrorType): void;
}

export interface AgentsSandbox {
  readonly url: string;
  readonly apiKey: string;
  readonly settings: Settings;
  readonly faults: Faults;
  /** Every request, in order of arrival. */
  readonly calls: readonly ApiCall[];
  /** Every session that was created, whether or not it was ever sent a message. */
  readonly sessions: SessionDriver[];
  readonly openStreams: number;
  addAgent(params?: AgentParams): Agent;
  /** Saves a new version. Rosters stay pinned to the old one. */
  updateAgent(id: string, changes: AgentParams): Agent;
  addEnvironment(params?: Partial<z.input<typeof environmentSchema>>): Saved;
  addVault(params?: {
    display_name?: string;
    credentials?: z.input<typeof credentialSchema>["auth"][];
  }): Saved;
  /** Every vault, oldest first, with what no route returns. */
  vaults(): (Saved & { secrets: Secret[] })[];
  addMemoryStore(params?: { name?: string; description?: string }): Saved;
  memories(storeId: string): Memory[];
  addDeployment(params: Prompted<typeof deploymentSchema>): DeploymentDriver;
  /** Starts a session as CI or the Console would. */
  startSession(params: Prompted<typeof createSessionSchema>): SessionDriver;
  /** Archives an agent, environment, vault or memory store. */
  archive(id: string): void;
  /** The oldest matching session that has its first message, and that no earlier call returned. */
  nextSession(matcher?: Matcher): Promise<SessionDriver>;
  /** Plays each session from its first message on. `Interrupted` ends a script quietly. */
  onSession(script: Script): void;
  /** Breaks every open stream, or those of one session, and returns how many there were. */
  breakStreams(fault: StreamFault, sessionId?: string): number;
  close(): Promise<void>;
}

function matches(session: SessionDriver, matcher: Matcher = ""): boolean {
  if (typeof matcher === "function") return matcher(session);
  return typeof matcher === "string" ? session.prompt.includes(matcher) : matcher.test(session.prompt);
}

function withPrompt({ prompt, ...params }: { prompt: string }): object {
  return { ...params, initial_events: [{ type: "user.message", content: textBlocks(prompt) }] };
}

export function ignoreInterrupted(error: unknown): void {
  if (!(error instanceof Interrupted)) throw error;
}

/** Starts a local Managed Agents service on loopback, in which the caller plays the model. */
export async function startAgents({
  port = 0,
  ...options
}: Partial<Settings> & { port?: number } = {}): Promise<AgentsSandbox> {
  const settings = { ...DEFAULT_SETTINGS, ...options };
  const drivers = new Map<Session, SessionDriver>();
  const started = createMailbox<SessionDriver>();
  const scripts: Script[] = [];

  function driverOf(session: Session): SessionDriver {
    const driver = drivers.get(session) ?? new SessionDriver(session);
    drivers.set(session, driver);
    return driver;
  }

  const faults = new Faults();
  const service = createService(settings, faults, (session) => {
    const driver = driverOf(session);
    started.put(driver);
    // Any other error is a bug in the script, and is left unhandled so that it is seen.
    for (const script of scripts) void Promise.resolve(driver).then(script).catch(ignoreInterrupted);
  });
  const { catalog, created } = service;
  const server = await serve(service, faults, port);
  const threads = (): Thread[] => created.flatMap((session) => [...session.threads.values()]);

  return {
    url: server.url,
    apiKey: settings.apiKey,
    settings,
    faults,
    calls: server.calls,
    get sessions() {
      return created.map(driverOf);
    },
    get openStreams() {
      return threads().reduce((count, thread) => count + thread.feed.openStreams, 0);
    },
    addAgent: (params) => catalog.addAgent({ name: "Lead", model: "claude-opus-5-5", ...params }),
    updateAgent: (id, changes) => catalog.updateAgent(id, changes),
    addEnvironment: (params) => catalog.addEnvironment({ name: "sandbox", ...params }),
    addVault({ display_name = "vault", credentials = [] } = {}) {
      const vault = catalog.addVault({ display_name });
      for (const auth of credentials) catalog.addCredential(vault.id, { auth });
      return vault;
    },
    vaults: () =>
      [...catalog.vaults.values()].map((vault) => ({ ...vault, secrets: catalog.secretsIn(vault.id) })),
    addMemoryStore: (params) => catalog.addMemoryStore({ name: "memory", ...params }),
    memories: (storeId) => catalog.memories(storeId).all,
    addDeployment(params) {
      const deployment = new Deployment(service, withPrompt(params));
      return {
        id: deployment.id,
        fires() {
          const { session_id } = deployment.fire("schedule");
          return driverOf(found(service.sessions.get(session_id ?? ""), "The firing's session"));
        },
        failsToFire: (error) => void deployment.fire("schedule", error),
      };
    },
    startSession: (params) => driverOf(createSession(service, withPrompt(params))),
    archive: (id) => catalog.archive(id),
    nextSession: (matcher) => started.take((session) => matches(session, matcher)),
    onSession: (script) => scripts.push(script),
    breakStreams: (fault, sessionId) =>
      created
        .filter(({ id }) => !sessionId || id === sessionId)
        .reduce((count, session) => count + session.breakStreams(fault), 0),
    async close() {
      for (const thread of threads()) thread.turn.abort(new Interrupted("The service has closed"));
      await server.close();
    },
  };
}
