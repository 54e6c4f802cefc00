/** Changes to what a person's vault holds. */
import { setTimeout } from "node:timers/promises";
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
import { type Offer, offersOf } from "../../policy/connections.js";
import { mergeChanges } from "../../run/change.js";
import { isClosing, requestClose } from "../../run/controls/stopping.js";
import { PRIORITY } from "../../run/delivery.js";
import { hasEnded } from "../../run/run.js";
import type { Author } from "../../run/stored.js";
import { forgetVault, knownVault, recordVault } from "../../store/connections.js";
import { OperatorError } from "../../support/errors.js";
import type { Services } from "../services.js";
import { vaultOf } from "./acting-as.js";

/** More than anyone starts within a run's lifetime. */
const ALL_RUNS = 100_000;
const CLOSING = { waitMs: 10_000, pollMs: 200 };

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
export async function ensureVault(services: Services, { id: user, name }: Author): Promise<string> {
  const { agents, config, store } = services;
  const mapped = config.personal_vaults[user];
  if (mapped) return mapped;
  const known = await knownVault(store.redis, user);
  if (known && (await isLiveVault(agents, known))) return known;
  if (known) await forgetVault(store.redis, user);

  const owner = await ownerOf(services, user);
  const vault = (await findVaults(agents, owner)).at(-1) ?? (await createVault(agents, owner, name));
  return (await recordVault(store.redis, user, vault)) ? vault : ensureVault(services, { id: user, name });
}

/** A vault takes one credential a server, and its client cannot change. Returns how many runs were closed. */
export async function saveConnection(
  services: Services,
  person: Author,
  { vault, server }: { vault: string; server: string },
  auth: OAuthCredential,
): Promise<number> {
  const held = await credentialsIn(services.agents, vault);
  const old = held.filter(({ url }) => isSameServer(url, auth.mcp_server_url));
  const closed =
    old.length > 0 ? await remove(services, person, old, await knownServers(services), server) : 0;
  await addCredential(services.agents, vault, server, auth);
  await services.store.audit({}, { action: "connection", who: person.id, outcome: `connected ${server}` });
  return closed;
}

/** Needs no permission. Returns how many runs were closed, or undefined if there was no such connection. */
export async function disconnect(
  services: Services,
  user: string,
  typed: string,
): Promise<number | undefined> {
  const { agents, config, people, store } = services;
  const [own, found, servers] = await Promise.all([
    vaultOf(services, user),
    findVaults(agents, await ownerOf(services, user)),
    knownServers(services),
  ]);
  const vaults = [...new Set([own ?? [], found].flat())];
  const held = (await Promise.all(vaults.map((vault) => credentialsIn(agents, vault)))).flat();
  const isMeant = (name: string | undefined): boolean => name?.toLowerCase() === typed.toLowerCase();
  const meant = held.filter(
    ({ server, url }) =>
      isMeant(server) || servers.some((each) => isMeant(each.server) && isSameServer(each.url, url)),
  );
  if (meant.length === 0) {
    // There is sure to be none only if the server's address is known, so this throws if it cannot be read.
    const offers = offersOf(config, Object.keys(config.agents)).filter(({ server }) => isMeant(server));
    if (held.length > 0) await Promise.all(offers.map((offer) => urlOf(services, offer)));
    return undefined;
  }

  const { name } = await people.user(user);
  const closed = await remove(services, { id: user, name }, meant, servers, typed);
  await store.audit({}, { action: "connection", who: user, outcome: `disconnected ${typed}` });
  return closed;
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

/** A session that lost the person's credential would go on with a shared vault's, so its run is closed first. */
async function remove(
  services: Services,
  person: Author,
  credentials: Credential[],
  servers: KnownServer[],
  name: string,
): Promise<number> {
  const aliases = servers.filter((each) => credentials.some(({ url }) => isSameServer(url, each.url)));
  const names = [name, ...[...aliases, ...credentials].flatMap(({ server }) => server ?? [])];
  const closed = await closeRunsUsing(services, person, names);
  for (const credential of credentials) await deleteCredential(services.agents, credential);
  return closed;
}

async function closeRunsUsing(services: Services, person: Author, servers: string[]): Promise<number> {
  const { clock, directory, store, transactions } = services;
  const theirs = await store.readAll(await directory.ofPerson(person.id, ALL_RUNS));
  const using = theirs.filter(
    ({ run }) => !hasEnded(run) && run.actingAs?.servers.some((server) => servers.includes(server)),
  );
  const audit = [{ action: "close" as const, who: person.id, outcome: "run (its connection was removed)" }];
  for (const { run } of using) {
    await transactions.update(run.id, (now) => {
      if (hasEnded(now.run) || isClosing(now)) return { change: undefined };
      return { change: mergeChanges([{ audit }, requestClose(now, person, clock.now())]) };
    });
  }
  await untilEnded(
    services,
    using.map(({ run }) => run.id),
  );
  return using.length;
}

/** It gives up in the end, since a worker that is down must not keep a credential in use. */
async function untilEnded({ store }: Services, ids: string[]): Promise<void> {
  const deadline = Date.now() + CLOSING.waitMs;
  while (Date.now() < deadline && (await store.readAll(ids)).some(({ run }) => !hasEnded(run)))
    await setTimeout(CLOSING.pollMs);
}
