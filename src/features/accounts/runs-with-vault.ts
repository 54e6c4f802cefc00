/** The runs that hold a person's vault. A session uses whatever is in it, and not only its agent's `connections`. */
import { type SessionServer, serversOfSession } from "../../agents/session-servers.js";
import { type Credential, isSameServer } from "../../agents/vaults.js";
import type { Services } from "../../operations/services.js";
import { isSameName, withServers } from "../../policy/connections.js";
import type { PersonAuthor } from "../../run/author.js";
import { mergeChanges } from "../../run/change.js";
import { isClosing, requestClose } from "../../run/controls/stopping.js";
import { PRIORITY } from "../../run/delivery.js";
import { note } from "../../run/inbox.js";
import { hasEnded, type Run, sessionOf } from "../../run/run.js";
import { sleep } from "../../support/async.js";
import { alsoActsNote } from "./view/messages.js";

/** More than anyone starts within a run's lifetime. */
const ALL_RUNS = 100_000;
const POLL_MS = 200;

/** What a person is about to lose: credentials, and every name that their server goes by. */
export interface Loss {
  credentials: Credential[];
  names: string[];
}

/** Runs have been asked to close, and have not yet. */
export class StillOpenError extends Error {
  override name = "StillOpenError";

  constructor(readonly runs: number) {
    super("Runs that use the connection are still open");
  }
}

async function runsActingAs({ directory, store }: Services, user: string): Promise<Run[]> {
  const theirs = await store.readAll(await directory.ofPerson(user, ALL_RUNS));
  return theirs.map(({ run }) => run).filter((run) => run.actingAs && !hasEnded(run));
}

/** Undefined if it has no session yet, or that cannot be read. */
async function serversOf({ agents, log }: Services, run: Run): Promise<SessionServer[] | undefined> {
  const session = sessionOf(run);
  if (!session) return undefined;
  return serversOfSession(agents, session, { priority: PRIORITY.answer }).catch((err) => {
    log.warn({ err, run: run.id }, "could not read a session's MCP servers");
    return undefined;
  });
}

/** Has each open run that can use a new credential say so. One that has no session yet finds it for itself. */
export async function announceCredential(
  services: Services,
  user: string,
  { vault, url, server }: { vault: string; url: string; server: string },
): Promise<void> {
  for (const run of await runsActingAs(services, user)) {
    if (run.actingAs?.vault !== vault || !sessionOf(run)) continue;
    const servers = (await serversOf(services, run)) ?? [{ name: server, url }];
    const names = servers.filter((each) => isSameServer(each.url, url)).map(({ name }) => name);
    await services.transactions.update(run.id, (now) => {
      const actingAs = withServers(now.run, names);
      const told = note(`acts-as:${now.revision}`, alsoActsNote(user, names));
      return { change: actingAs && { run: { actingAs }, put: [told] } };
    });
  }
}

/** In doubt, a run that holds the vault counts as using the credential. */
async function uses(services: Services, run: Run, { credentials, names }: Loss): Promise<boolean> {
  if (run.actingAs?.servers.some((server) => names.some((name) => isSameName(name, server)))) return true;
  const held = credentials.filter(({ vault }) => vault === run.actingAs?.vault);
  if (held.length === 0) return false;
  const servers = await serversOf(services, run);
  return servers?.some((server) => held.some(({ url }) => isSameServer(url, server.url))) ?? true;
}

/** Asks the runs that use what is lost to close, and returns their ids. */
export async function requestCloses(services: Services, person: PersonAuthor, loss: Loss): Promise<string[]> {
  const { clock, transactions } = services;
  const theirs = await runsActingAs(services, person.id);
  const verdicts = await Promise.all(theirs.map((run) => uses(services, run, loss)));
  const ids = theirs.filter((_, index) => verdicts[index]).map(({ id }) => id);
  const audit = [{ action: "close" as const, who: person.id, outcome: "run (its connection was removed)" }];
  for (const id of ids) {
    await transactions.update(id, (now) => {
      if (hasEnded(now.run) || isClosing(now)) return { change: undefined };
      return { change: mergeChanges([{ audit }, requestClose(now, person, clock.now())]) };
    });
  }
  return ids;
}

/** Returns how many runs it closed, once none that uses what is lost is open. Throws a `StillOpenError` in the end. */
export async function closeRuns(services: Services, person: PersonAuthor, loss: Loss): Promise<number> {
  const deadline = Date.now() + services.timing.closingMs;
  for (let closed = 0; ; ) {
    // Asked again after each wait, during which another may have started.
    const ids = await requestCloses(services, person, loss);
    if (ids.length === 0) return closed;
    await untilEnded(services, ids, deadline);
    closed += ids.length;
  }
}

async function untilEnded({ store }: Services, ids: string[], deadline: number): Promise<void> {
  for (;;) {
    const open = (await store.readAll(ids)).filter(({ run }) => !hasEnded(run));
    if (open.length === 0) return;
    if (Date.now() >= deadline) throw new StillOpenError(open.length);
    await sleep(POLL_MS);
  }
}
