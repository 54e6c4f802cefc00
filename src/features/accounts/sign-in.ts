/** The browser's side of connecting an account. Any process can serve any step; tokens live only within the last. */

import { createHash } from "node:crypto";
import { statusOf } from "../../agents/errors.js";
import type { Connection } from "../../config/connections.js";
import type { Services } from "../../operations/services.js";
import { type Offer, offersOf } from "../../policy/connections.js";
import type { PersonAuthor } from "../../run/author.js";
import { tryToTell } from "../../slack/privately.js";
import { withPinnedHttp } from "../../support/pinned-http.js";
import { handBack } from "../../view/hand-back.js";
import { ensureVault, ReconnectError, saveConnection, urlOf } from "./personal-vault.js";
import { StillOpenError } from "./runs-with-vault.js";
import { type Link, linkStore, randomId } from "./store.js";
import { connectedLine } from "./view/messages.js";
import { anthropicFailed, PAGES, type Page } from "./view/pages.js";

const MAX_BROWSERS = 10;

/** What a browser keeps for one link, in a cookie. Redis has only a hash of the key. */
export interface Cookie {
  key?: string;
  verifier?: string;
  /** Of a client that was registered for this sign-in. A configured client's never leaves the process. */
  clientSecret?: string;
}

export type Answer = ({ page: Page } | { location: string }) & { cookie?: Cookie };

export interface Callback {
  state: string;
  code?: string;
  iss?: string;
  error?: string;
}

/** The OAuth client that the operator registered for a connection, if they did. */
export function clientOf(
  { client_id, client_secret_env: name }: Connection,
  secrets: Record<string, string>,
): { client_id: string; client_secret?: string } | undefined {
  return client_id ? { client_id, client_secret: name && secrets[name] } : undefined;
}

function browserOf(key: string): string {
  return createHash("sha256").update(key).digest("hex");
}

function isConfirmed({ browser }: Link, { key }: Cookie): boolean {
  return !!key && browser === browserOf(key);
}

export function linkIdIn(state: string): string {
  return state.split(".", 1).join();
}

/** Undefined once the link has expired, or the config no longer offers its connection. */
async function find(services: Services, id: string): Promise<{ link: Link; offer: Offer } | undefined> {
  const link = await linkStore(services).readLink(id);
  const offer = link && offersOf(services.config, [link.agent]).find(({ server }) => server === link.server);
  return link && offer && { link, offer };
}

/** Opening a link grants nothing, so a preview or a scanner does no harm. */
export async function openLink(services: Services, id: string, cookie: Cookie): Promise<Answer> {
  const { link } = (await find(services, id)) ?? {};
  if (!link) return { page: PAGES.expired };
  if (isConfirmed(link, cookie)) return { page: PAGES.confirmed(link) };
  if (link.browser) return { page: PAGES.otherBrowser };
  const shown = cookie.key && link.codes.get(browserOf(cookie.key));
  if (shown) return { page: PAGES.code(link, shown) };
  if (link.codes.size >= MAX_BROWSERS) return { page: PAGES.expired };

  const key = randomId();
  const code = await linkStore(services).addBrowser(link, browserOf(key));
  return { page: PAGES.code(link, code), cookie: { key } };
}

/** Sends the confirmed browser to the authorisation server. */
export async function beginSignIn(services: Services, id: string, cookie: Cookie): Promise<Answer> {
  const found = await find(services, id);
  if (!found) return { page: PAGES.expired };
  const { link, offer } = found;
  if (!isConfirmed(link, cookie)) {
    const shown = !link.browser && cookie.key && link.codes.get(browserOf(cookie.key));
    return { page: shown ? PAGES.code(link, shown, { isEarly: true }) : PAGES.otherBrowser };
  }

  const state = `${id}.${randomId()}`;
  try {
    const { beginGrant } = await import("./mcp-oauth.js");
    const request = {
      ...offer,
      serverUrl: await urlOf(services, offer),
      redirectUri: `${services.env.publicUrl}/connect/callback`,
      state,
      client: clientOf(offer, services.secrets),
    };
    const { location, grant, secrets } = await withPinnedHttp(services.env, (http) =>
      beginGrant(http, request),
    );
    await linkStore(services).updateLink(link, { state, grant });
    return { location, cookie: { key: cookie.key, ...secrets } };
  } catch (err) {
    services.log.warn({ err, server: link.server }, "could not begin a sign-in");
    return { page: PAGES.cannotBegin(link, (err as Error).message) };
  }
}

export async function finishSignIn(services: Services, callback: Callback, cookie: Cookie): Promise<Answer> {
  const { store } = services;
  const found = await find(services, linkIdIn(callback.state));
  // Ended before the browser is checked, so that a callback which reached the wrong one cannot be passed on.
  if (found?.link.state !== callback.state || !(await linkStore(services).endLink(found.link)))
    return { page: PAGES.expired };
  const { link, offer } = found;
  if (!isConfirmed(link, cookie)) {
    const outcome = "connect: signed in from another browser";
    await store.audit({ channel: link.channel }, { action: "refusal", who: link.user, outcome });
    return { page: PAGES.otherBrowser };
  }
  const { code, iss, error = "no code" } = callback;
  const page = code
    ? await redeem(services, link, offer, cookie, { code, iss })
    : PAGES.declined(link, error);
  return { page, cookie: {} };
}

async function redeem(
  services: Services,
  link: Link,
  offer: Offer,
  { verifier = "", clientSecret }: Cookie,
  answer: { code: string; iss?: string },
): Promise<Page> {
  const { user, name, channel, server, grant = "" } = link;
  const person: PersonAuthor = { kind: "person", id: user, name };
  const client = clientOf(offer, services.secrets);
  const secrets = { verifier, clientSecret: client ? client.client_secret : clientSecret };
  let closed: number;
  let lastsMs: number | undefined;
  try {
    const { finishGrant } = await import("./mcp-oauth.js");
    const auth = await withPinnedHttp(services.env, (http) => finishGrant(http, grant, secrets, answer));
    if (auth.expires_at && !auth.refresh) lastsMs = Date.parse(auth.expires_at) - Date.now();
    const vault = await ensureVault(services, person);
    closed = await saveConnection(services, person, { vault, server }, auth);
  } catch (thrown) {
    if (thrown instanceof StillOpenError) return PAGES.stillOpen(link, thrown.runs);
    const reconnect = thrown instanceof ReconnectError ? thrown : undefined;
    const error = reconnect?.cause ?? thrown;
    // The API's own words could quote the request, and so the token.
    const status = statusOf(error);
    const cause = status ? anthropicFailed(status) : (error as Error).message;
    services.log.warn({ server, cause }, "could not finish a sign-in");
    return PAGES.cannotFinish(link, cause, reconnect);
  }
  if (lastsMs !== undefined)
    services.log.warn({ server }, "a connection got no refresh token, and cannot be renewed");
  void tryToTell(services, { user, channel }, handBack(connectedLine(server, closed, lastsMs)));
  return PAGES.connected(link, lastsMs);
}
