/** The one way in which a channel's owners change its settings. */
import { randomUUID } from "node:crypto";
import { agentOfTrigger, type ChannelSettings, whoMayChange } from "../policy/channel-settings.js";
import { isAmong } from "../policy/people.js";
import { afterEdit, type ChannelRecord, changesOf, type SettingEdit } from "../run/channel-record.js";
import { announce } from "../slack/announce.js";
import { isFinal } from "../slack/errors.js";
import { type ChannelNotice, channelStore } from "../store/channels.js";
import { Refusal } from "../support/errors.js";
import { editNotice, editSummary, SETTINGS } from "../view/channel-settings.js";
import { START } from "../view/refusals/refusals.js";
import { admit, authorise, authoriseAmong, lookUp, personFor } from "./access.js";
import { authoriseAgent, mayStartAgent } from "./acting-as.js";
import type { PersonActor } from "./actor.js";
import { tellAdmins } from "./admins.js";
import { settingsIn } from "./place.js";
import type { Services } from "./services.js";
import { placementFor } from "./starting/create-run.js";
import { agentFor, budgetFor } from "./starting/run-options.js";

/** As many as one of Slack's forms can list, with room for the config's. */
const MAX_RUNBOOKS = 20;

/** For anyone who may use the app in the channel. `may` decides only which buttons they are shown. */
export async function viewSettings(
  services: Services,
  { id }: PersonActor,
  channel: string,
): Promise<{ settings: ChannelSettings; may: { change: boolean; reset: boolean } }> {
  const [settings] = await Promise.all([settingsIn(services, channel), admit(services, channel, id)]);
  const entries = (isReset: boolean): string[] => whoMayChange(services.config, settings, isReset);
  const person = await personFor(services, { channel }, id, entries(true));
  const may = (isReset: boolean): boolean => isAmong(entries(isReset), person, undefined);
  return { settings, may: { change: may(false), reset: may(true) } };
}

/** Returns the settings as they stand. */
export async function authoriseOwner(
  services: Services,
  actor: PersonActor,
  channel: string,
  isReset = false,
): Promise<ChannelSettings> {
  const settings = await settingsIn(services, channel);
  const entries = whoMayChange(services.config, settings, isReset);
  if (entries.length === 0) throw new Refusal(SETTINGS.noOwners);
  await authoriseAmong(services, { channel }, actor.id, entries, "changeSettings");
  return settings;
}

/** The change, its audit entry and the word that the channel is owed are one step. `announceChanges` says the word. */
export async function changeSetting(
  services: Services,
  actor: PersonActor,
  channel: string,
  edit: SettingEdit,
): Promise<void> {
  const settings = await authoriseOwner(services, actor, channel, edit.value === undefined);
  if (edit.value !== undefined) await authoriseEdit(services, actor, settings, edit);
  await channelStore(services).update(channel, async (before) => {
    const at = services.sharedNow();
    const record = afterEdit(before, edit, actor.id, at);
    if (!record) return undefined;
    if (runbookCount(record) > Math.max(MAX_RUNBOOKS, runbookCount(before)))
      throw new Refusal(SETTINGS.tooManyRunbooks(MAX_RUNBOOKS));
    return {
      record,
      notice: { id: `settings:${randomUUID()}`, at, channel, text: editNotice(actor.id, edit) },
      audit: await services.store.auditWrites({ channel }, [
        { action: "settings", who: actor.id, ...editSummary(edit) },
      ]),
    };
  });
}

function runbookCount({ changes }: ChannelRecord): number {
  return changesOf(changes, "runbook").length;
}

async function authoriseEdit(
  services: Services,
  actor: PersonActor,
  settings: ChannelSettings,
  edit: SettingEdit,
): Promise<void> {
  const { people } = services;
  const { channel } = settings.place;
  await authorise(services, { channel, requester: actor.id }, actor, "start");
  await placementFor(services, settings, actor.id);
  // No change is made that the channel could not be told of.
  const found = await lookUp(services, { channel }, actor.id, people.channel(channel));
  if (!found?.hasBot) throw new Refusal(START.cannotPost((await people.identity()).user_id));

  if (edit.setting === "budget") budgetFor(settings, edit.value);
  if (edit.setting === "runbook") budgetFor(settings, edit.value?.budget_cents);
  if (edit.setting === "instructions") {
    const may = await Promise.all(
      settings.agents.map((agent) => mayStartAgent(services, { channel, agent }, actor.id)),
    );
    if (!may.includes(true)) throw new Refusal(SETTINGS.noAgentToDirect);
  }
  const agent = agentDirectedBy(services, settings, edit);
  if (agent) await authoriseAgent(services, { channel, agent: agentFor(settings, agent) }, actor.id);
}

/** Instructions are for every agent here, and so are held back from some at each start instead. */
function agentDirectedBy(
  { config }: Services,
  settings: ChannelSettings,
  edit: SettingEdit,
): string | undefined {
  if (edit.setting === "agent") return edit.value;
  if (edit.setting === "runbook") return edit.value?.agent ?? settings.agent;
  if (edit.setting !== "prompt" && edit.setting !== "pause") return undefined;
  const agent = agentOfTrigger(config, settings.place, edit.name);
  if (!agent) throw new Refusal(SETTINGS.triggerGone(edit.name));
  return agent;
}

/** Says what is owed, once however many processes try. What cannot be said now is left for the next call. */
export async function announceChanges(
  services: Services,
  only?: string,
  signal = new AbortController().signal,
): Promise<void> {
  const store = channelStore(services);
  /** A channel's notices keep their order, so that the last word in it is what holds. */
  const heldUp = new Set<string | undefined>();
  for (const notice of await store.notices()) {
    if ((only && notice.channel !== only) || heldUp.has(notice.channel)) continue;
    if (await tell(services, notice, signal)) await store.dropNotice(notice.id);
    else heldUp.add(notice.channel);
  }
}

async function tell(
  services: Services,
  { id, channel, text }: ChannelNotice,
  signal: AbortSignal,
): Promise<boolean> {
  try {
    return await (channel
      ? announce(services, { id, channel, text }, signal)
      : tellAdmins(services, id, text, signal));
  } catch (err) {
    if (!signal.aborted) services.log.warn({ err, channel }, "could not announce a change of settings");
    return isFinal(err);
  }
}
