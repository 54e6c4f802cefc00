/**
 * The Slack side of connecting an account. Slack gives a browser no identity, so a link proves nothing: each browser
 * that opens it is shown a code of its own, and only the one whose code the link's owner types in Slack may sign in.
 */

import { authorise, refuse } from "../../operations/access.js";
import { authoriseAgent } from "../../operations/acting-as.js";
import type { PersonActor } from "../../operations/actor.js";
import { settingsIn } from "../../operations/place.js";
import type { Services } from "../../operations/services.js";
import { connectWords, isSameName, offersIn } from "../../policy/connections.js";
import { Refusal } from "../../support/errors.js";
import { linkStore } from "./store.js";
import { CONNECTION } from "./view/messages.js";

const MAX_TRIES = 5;

/** Either name may be left out, if that leaves one server. */
interface ConnectRequest {
  channel: string;
  server?: string;
  agent?: string;
}

export async function offerLink(
  services: Services,
  actor: PersonActor,
  { channel, ...asked }: ConnectRequest,
): Promise<{ id: string; url: string; server: string }> {
  const { config, env } = services;
  const { name } = await authorise(services, { channel, requester: actor.id }, actor, "start");
  const offers = offersIn(config, await settingsIn(services, channel));
  const fits = (actual: string, typed = actual): boolean => isSameName(actual, typed);
  const meant = offers.filter((each) => fits(each.server, asked.server) && fits(each.agent, asked.agent));
  const [offer] = meant;
  if (!offer || meant.some(({ server }) => server !== offer.server))
    throw new Refusal(CONNECTION.which(offers.map((each) => connectWords(config, each))));

  const { agent, server } = offer;
  await authoriseAgent(services, { channel, agent }, actor.id);
  if (!env.publicUrl) throw new Refusal(CONNECTION.noPublicUrl);
  const id = await linkStore(services).createLink({ user: actor.id, name, channel, agent, server });
  return { id, url: `${env.publicUrl}/connect/${id}`, server };
}

/** Lets the browser that shows this code go on to sign in. Returns the server's name. */
export async function confirmBrowser(
  services: Services,
  actor: PersonActor,
  linkId: string,
  typed: string,
): Promise<string> {
  const link = await linkStore(services).readLink(linkId);
  if (!link) throw new Refusal(CONNECTION.expired);
  const deny = (outcome: string, reason = CONNECTION.expired): Promise<never> =>
    refuse(services, { channel: link.channel }, actor.id, `connect: ${outcome}`, reason);
  if (link.user !== actor.id) return deny("another person's link");
  if ((await linkStore(services).countTry(link)) > MAX_TRIES)
    return deny("too many codes", CONNECTION.tooManyTries);

  const code = typed.normalize("NFKC").replace(/\D/g, "");
  const [browser] = [...link.codes].find(([, shown]) => shown === code) ?? [];
  if (!browser) return deny("wrong code", CONNECTION.wrongCode);
  await linkStore(services).updateLink(link, { browser });
  return link.server;
}
