import { type Handler, type Invocation, recipientOf } from "../../intake/interactions/interaction.js";
import { admit, personFor } from "../../operations/access.js";
import { placeOf } from "../../operations/place.js";
import type { Services } from "../../operations/services.js";
import { capsOf } from "../../policy/caps.js";
import { channelPolicy } from "../../policy/channel.js";
import { tellPrivately } from "../../slack/privately.js";
import { spendersSeenBy } from "./model.js";
import { usageStore } from "./store.js";
import { type UsageOverview, usageMessage } from "./view.js";

/** The spending that a person may see from this channel. */
async function usageFor(services: Services, user: string, channel: string): Promise<UsageOverview> {
  const { config } = services;
  await admit(services, channel, user);
  const person = await personFor(services, { channel }, user, config.admins);
  const spenders = spendersSeenBy(config, person, channel);
  const place = await placeOf(services, channel);
  const nowMs = services.sharedNow();
  const [{ spent }, days] = await Promise.all([
    usageStore(services).readSpending(nowMs),
    usageStore(services).readRecentDays(spenders, nowMs),
  ]);
  return {
    spenders: spenders.map((spender) => ({
      kind: spender.kind,
      spentCents: { day: spent(spender, "day"), month: spent(spender, "month") },
      caps: capsOf(config, spender, place),
    })),
    days,
    isExempt: !!channelPolicy(config, place).exempt_from_workspace_cap,
  };
}

export const usageCommand: Handler<Invocation> = async (intake, from) => {
  const overview = await usageFor(intake, from.actor.id, from.channel);
  return {
    async after() {
      try {
        await tellPrivately(intake.slack, recipientOf(from), [usageMessage(overview, "chart")]);
        return undefined;
      } catch (err) {
        // Charts are new, and Slack does not say where it takes them, so any failure is answered with the table.
        intake.log.info({ err }, "the usage chart was refused");
        return { say: [usageMessage(overview, "table")] };
      }
    },
  };
};
