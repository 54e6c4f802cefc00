import type { BotsInfoArguments, BotsInfoResponse } from "@slack/web-api";
import { LRUCache } from "lru-cache";
import { settingsIn } from "../../operations/place.js";
import type { InForce, Services } from "../../operations/services.js";
import { isPaused } from "../../policy/channel-settings.js";
import { fromAnyWorkspace } from "../../slack/directory/workspaces.js";
import { unlessFinal } from "../../slack/errors.js";
import type { SlackMessage } from "../../slack/history.js";
import { createKeyedMutex } from "../../support/async.js";
import { MAX_AGE_MS } from "./model/alert.js";
import { type Post, sightingOf } from "./model/sighting.js";
import { alertTriggers, listing, misfitOf, type Trigger } from "./model/triggers.js";
import { takeAlert } from "./operations.js";
import { bearsReactionOf, contentOf, mayBeAlert, readPost } from "./read-post.js";

export interface Offer {
  channel: string;
  message: SlackMessage;
  /** The time of the event, if that reports an edit. */
  editedTs?: string;
  isFromHistory?: boolean;
}

/**
 * Takes any message, from an event or from history. Throws if it could not, so that it is offered again.
 * Resolves to `unmatched` for a resolution of no alert that is known, which may have overtaken its alert.
 */
export type AlertListener = (offer: Offer) => Promise<"unmatched" | undefined>;

export function createAlertListener(inForce: InForce): AlertListener {
  const { directory, people, slack } = inForce();
  const oneAtATime = createKeyedMutex();
  const apps = new LRUCache<string, string>({
    max: 1_000,
    fetchMethod: async (bot) =>
      appOf(bot, await people.workspaces(), (args) => slack.call("bots.info", (web) => web.bots.info(args))),
  });

  async function senderIdsOf(
    { bot_id: botId, app_id: appId }: SlackMessage,
    triggers: Trigger[],
  ): Promise<string[]> {
    const listsApps = triggers.some(({ from }) => from.some((id) => id.startsWith("A")));
    return [botId, appId ?? (botId && listsApps ? await apps.fetch(botId) : "")].flatMap((id) => id || []);
  }

  /** What a person posts through an app carries that app's ids too. */
  async function isFromPerson({ user, subtype }: SlackMessage): Promise<boolean> {
    return !!user && subtype !== "bot_message" && (await people.user(user)).kind !== "app";
  }

  async function take(
    services: Services,
    offer: Offer,
    post: Post,
    all: Trigger[],
  ): ReturnType<AlertListener> {
    const { channel, message, editedTs, isFromHistory = false } = offer;
    const us = await people.identity();
    if (message.bot_id === us.bot_id) return;
    const triggers = listing(all, await senderIdsOf(message, all));
    if (triggers.length === 0 || (await isFromPerson(message))) return;
    const once = ["alert", channel, post.ts, message.edited?.ts ?? editedTs].filter(Boolean).join(":");
    const isTaken = await directory.taken(once);
    const bearsOurReaction = isFromHistory && bearsReactionOf(us.user_id, message);
    const shared = { channel, content: contentOf(message, post), isTaken, bearsOurReaction };

    const tooOld = services.clock.now() - post.at >= MAX_AGE_MS.turn ? "too-old" : undefined;
    const settings = await settingsIn(services, channel);
    let isUnmatched = true;
    for (const trigger of triggers) {
      const sighting = sightingOf(post, trigger);
      const isResolution = sighting.state === "resolved";
      // A resolution does no harm twice, and its alert may have been taken since.
      const isDue = !isTaken || bearsOurReaction || (isResolution && isFromHistory);
      const byText = misfitOf(trigger, triggers, post.texts);
      // A paused trigger keeps its place, so that a later one does not take its alerts.
      const misfit =
        byText !== "other-trigger" && isPaused(settings, trigger.name) ? "paused" : (byText ?? tooOld);
      // A message that fits no trigger can wake a run of each.
      const key = byText ? `${once}:${trigger.name}` : once;
      const isKnown =
        isDue && (await takeAlert(services, { ...shared, trigger, sighting, misfit, once: key }));
      isUnmatched &&= isDue && isResolution && !isKnown;
    }
    await directory.first(once);
    return isUnmatched ? "unmatched" : undefined;
  }

  return async (offer) => {
    const services = inForce();
    const triggers = alertTriggers(services.config, offer.channel);
    if (triggers.length === 0 || !mayBeAlert(offer.message)) return;
    const post = readPost(offer.message, offer.editedTs);
    if (services.clock.now() - post.at >= MAX_AGE_MS.news) return;
    // One at a time, so that they keep their order whatever their lookups take.
    return oneAtATime(offer.channel, () => take(services, offer, post, triggers));
  };
}

/** A webhook's message may not name its app. Empty if Slack knows of none. */
export async function appOf(
  bot: string,
  workspaces: string[],
  ask: (args: BotsInfoArguments) => Promise<BotsInfoResponse>,
): Promise<string> {
  const reply = await fromAnyWorkspace(workspaces, (team_id) => ask({ bot, team_id })).catch(unlessFinal);
  return reply?.bot?.app_id ?? "";
}
