/** Changes to what a person's vault holds. */

import { loadRoster } from "../../agents/roster.js";
import {
  addCredential,
  type Credential,
  createVault,
  credentialsIn,
  deleteCredential,
  findVaults,
  isLiveVault,
  isSameServer,
  type OAuthCredential,
  serverUrl,
  type VaultOwner,
} from "../../agents/vaults.js";
import { vaultOf } from "../../operations/acting-as.js";
import type { Services } from "../../operations/services.js";
import { isSameName, type Offer, offersOf } from "../../policy/connections.js";
import type { PersonAuthor } from "../../run/author.js";
import { PRIORITY } from "../../run/delivery.js";
import { vaultStore } from "../../store/vaults.js";
import { OperatorError } from "../../support/errors.js";
import { announceCredential, closeRuns, requestCloses, StillOpenError } from "./runs-with-vault.js";

async function ownerOf({ people }: Services, user: string): Promise<VaultOwner> {
  const { team_id: team, enterprise_id: organisation } = await people.identity();
  return { team: organisation ?? team, user };
}

export async function urlOf({ agents, config }: Services, offer: Offer): Promise<string> {
  const agent = config.agents[offer.agent];
  if (!agent) throw new OperatorError("agent_gone", `The agent ${offer.agent} is no longer in the config.`);
  const roster = await agents.read({ priority: PRIORITY.answer }, () => loadRoster(agents.client, agent));
  return serverUrl(roster, offer.server);
}

/** The person's vault, which is made if they have none. */
export async function ensureVault(services: Services, person: PersonAuthor): Promise<string> {
  const { id: user, name } = person;
  const { agents, config } = services;
  const mapped = config.personal_vaults[user];
  if (mapped) return mapped;
  const known = await vaultStore(services).knownVault(user);
  if (known && (await isLiveVault(agents, known))) return known;
  if (known) await vaultStore(services).forgetVault(user);

  const owner = await ownerOf(services, user);
  const vault = (await findVaults(agents, owner)).at(-1) ?? (await createVault(agents, owner, name));
  return (await vaultStore(services).recordVault(user, vault)) ? vault : ensureVault(services, person);
}

/** A reconnection failed after it had begun to remove the old credential. */
export class ReconnectError extends Error {
  override name = "ReconnectError";

  constructor(
    /** False if it was the deletion that failed, which may still have landed. */
    readonly isOldGone: boolean,
    cause: unknown,
  ) {
    super("Could not replace a connection", { cause });
  }
}

/** A vault takes one credential a server, and its client cannot change. Returns how many runs were closed. */
export async function saveConnection(
  services: Services,
  person: PersonAuthor,
  { vault, server }: { vault: string; server: string },
  auth: OAuthCredential,
): Promise<number> {
  const { agents, log, store } = services;
  // The vault has changed by then. To give up would leave the person with no credential, or unaware that they have one.
  const audit = (outcome: string): Promise<unknown> =>
    store
      .audit({}, { action: "connection", who: person.id, outcome })
      .catch((err) => log.error({ err, user: person.id, outcome }, "could not audit a change of connection"));
  const held = await credentialsIn(agents, vault);
  const old = held.filter(({ url }) => isSameServer(url, auth.mcp_server_url));
  let closed = 0;
  if (old.length > 0) {
    closed = await remove(services, person, old, await knownServers(services), server).catch((error) =>
      Promise.reject(error instanceof StillOpenError ? error : new ReconnectError(false, error)),
    );
    await audit(`disconnected ${server} (to connect again)`);
  }
  await addCredential(agents, vault, server, auth).catch((error) =>
    Promise.reject(old.length > 0 ? new ReconnectError(true, error) : error),
  );
  await audit(`connected ${server}`);
  await announceCredential(services, person.id, { vault, server, url: auth.mcp_server_url }).catch((err) =>
    log.error(
      { err, user: person.id, server },
      "open runs will name a new connection only when they next wake",
    ),
  );
  return closed;
}

/** Needs no permission. Throws a `StillOpenError`, having deleted nothing, if its runs do not close in time. */
export async function disconnect(
  services: Services,
  user: string,
  typed: string,
): Promise<{ isDeleted: boolean; closedRuns: number }> {
  const { agents, config, people, store } = services;
  const [own, found, servers] = await Promise.all([
    vaultOf(services, user),
    findVaults(agents, await ownerOf(services, user)),
    knownServers(services),
  ]);
  const vaults = [...new Set([own ?? [], found].flat())];
  const held = (await Promise.all(vaults.map((vault) => credentialsIn(agents, vault)))).flat();
  const isMeant = (name: string | undefined): boolean => isSameName(name, typed);
  const meant = held.filter(
    ({ server, url }) =>
      isMeant(server) || servers.some((each) => isMeant(each.server) && isSameServer(each.url, url)),
  );
  const { name } = await people.user(user);
  // Even with nothing to delete, a run may hold a vault that is no longer theirs.
  const closedRuns = await remove(services, { kind: "person", id: user, name }, meant, servers, typed);
  if (meant.length === 0) {
    // There is sure to be none only if the server's address is known, so this throws if it cannot be read.
    const offers = offersOf(config, Object.keys(config.agents)).filter(({ server }) => isMeant(server));
    if (held.length > 0) await Promise.all(offers.map((offer) => urlOf(services, offer)));
    return { isDeleted: false, closedRuns };
  }
  await store.audit({}, { action: "connection", who: user, outcome: `disconnected ${typed}` });
  return { isDeleted: true, closedRuns };
}

type KnownServer = Offer & { url: string };

/** An agent that cannot be read must not keep anyone from disconnecting. */
async function knownServers(services: Services): Promise<KnownServer[]> {
  const offers = offersOf(services.config, Object.keys(services.config.agents));
  const read = await Promise.allSettled(
    offers.map(async (offer) => ({ ...offer, url: await urlOf(services, offer) })),
  );
  return read.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
}

/** A session that lost the person's credential would go on with a shared vault's, so nothing goes until its run is closed. */
async function remove(
  services: Services,
  person: PersonAuthor,
  credentials: Credential[],
  servers: KnownServer[],
  name: string,
): Promise<number> {
  const lost =
    credentials.length > 0 ? credentials : servers.filter(({ server }) => isSameName(server, name));
  const aliases = servers.filter((each) => lost.some(({ url }) => isSameServer(url, each.url)));
  const names = [name, ...[...aliases, ...credentials].flatMap(({ server }) => server ?? [])];
  const loss = { credentials, names };
  const closed = await closeRuns(services, person, loss);
  for (const credential of credentials) await deleteCredential(services.agents, credential);
  // One may have started while the credential was being deleted.
  await requestCloses(services, person, loss);
  return closed;
}
