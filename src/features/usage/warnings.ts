import { channelSections } from "../../config/channels.js";
import type { Config } from "../../config/schema.js";
import { tellAdmins } from "../../operations/admins.js";
import { placeOf, recordOf } from "../../operations/place.js";
import type { Services } from "../../operations/services.js";
import { capsOf } from "../../policy/caps.js";
import { type Cap, dayOf, periodEndMs, periodName, type Spender } from "../../run/spending/spending.js";
import { type CapUse, levelOf } from "./model.js";
import { usageStore } from "./store.js";
import { capWarning } from "./view.js";

/** Sends each admin one DM when a cap is near, and one when it is reached. Any number of workers may call it. */
export async function warnAdmins(services: Services, signal: AbortSignal): Promise<void> {
  const { config, directory } = services;
  if (config.admins.length === 0 || !hasCaps(config)) return;
  const nowMs = services.sharedNow();
  const { spent, spenders } = await usageStore(services).readSpending(nowMs);
  const caps = await Promise.all(spenders.map((spender) => capsNow(services, spender)));
  const uses = caps.flat().map((cap) => ({ ...cap, spentCents: spent(cap.spender, cap.period) }));

  for (const use of uses.filter(levelOf)) {
    const warning = nameOf(use, nowMs);
    if (await directory.taken(warning)) continue;
    if (await tellAdmins(services, warning, capWarning(use, nowMs), signal))
      await usageStore(services).noteWarned(warning, periodEndMs(use.period, nowMs));
  }
}

function hasCap(section: { daily_budget_cents?: number; monthly_budget_cents?: number }): boolean {
  return !!(section.daily_budget_cents ?? section.monthly_budget_cents);
}

function hasCaps(config: Config): boolean {
  const sections = [config, config.defaults, ...Object.values(channelSections(config))];
  return !!config.person_daily_budget_cents || sections.some(hasCap);
}

/** Slack is asked about a channel only if a pattern has a cap. A lookup that fails holds up no other warning. */
async function capsNow(services: Services, spender: Spender): Promise<Cap[]> {
  const { config } = services;
  if (spender.kind !== "channel") return capsOf(config, spender, { channel: "" });
  const channel = spender.id;
  const place = Object.values(config.patterns).some(hasCap)
    ? await placeOf(services, channel).catch(() => undefined)
    : { channel, formerChannels: (await recordOf(services, channel)).formerIds };
  return place ? capsOf(config, spender, place) : [];
}

/** The amount is part of the name, so a cap that has been changed warns afresh. */
function nameOf(use: CapUse, nowMs: number): string {
  const { spender, period, cents } = use;
  const who = spender.kind === "workspace" ? spender.kind : spender.id;
  return ["cap", who, periodName(period, dayOf(nowMs)), cents, levelOf(use)].join(":");
}
