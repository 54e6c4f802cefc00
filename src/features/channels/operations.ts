import { randomUUID } from "node:crypto";
import { mayStartAgent } from "../../operations/acting-as.js";
import { OPERATOR } from "../../operations/actor.js";
import type { Services } from "../../operations/services.js";
import { sectionKey } from "../../policy/channel.js";
import type { ChannelSettings } from "../../policy/channel-settings.js";
import { toldOfUnreachable } from "../../policy/unattended.js";
import { SWITCHBOARD } from "../../run/author.js";
import { type Change, mergeChanges, type Snapshot } from "../../run/change.js";
import type { SettingChange } from "../../run/channel-record.js";
import { hasLiveWork } from "../../run/choose-run.js";
import { newControl } from "../../run/controls/control.js";
import { requestStop } from "../../run/controls/stopping.js";
import { note } from "../../run/inbox.js";
import type { IdChange } from "../../slack/directory/channels.js";
import { channelStore } from "../../store/channels.js";
import type { Result } from "../../store/transact.js";
import { editSummary } from "../../view/channel-settings.js";
import { type CheckedRow, rowsOf } from "./model.js";
import { erasedNotice, newIdNotice, stoppedForNewId } from "./view.js";

export function checkedRows(services: Services, settings: ChannelSettings): Promise<CheckedRow[]> {
  const checking = rowsOf(services.config, settings).map(async (row) => {
    const by = row.change?.by;
    const may = await Promise.all(
      row.agents.map((agent) => !by || mayStartAgent(services, { ...settings.place, agent }, by)),
    );
    const isPersonal = (agent: string, at: number): boolean =>
      !!by &&
      !!may[at] &&
      row.setting === "instructions" &&
      !!services.config.agents[agent]?.connections.length;
    return {
      ...row,
      withheldFrom: row.agents.filter((_, at) => !may[at]),
      personal: row.agents.filter(isPersonal),
    };
  });
  return Promise.all(checking);
}

/** Resets each setting that holds the person's words. A choice of agent, a budget and a pause hold none. */
export async function eraseSettings(services: Services, user: string): Promise<string[]> {
  const isTheirText = ({ by, setting }: SettingChange): boolean =>
    by === user && ["instructions", "runbook", "prompt"].includes(setting);
  const lines: string[] = [];
  for (const channel of await channelStore(services).channels()) {
    let outcomes: string[] = [];
    await channelStore(services).update(channel, async (record) => {
      const theirs = record.changes.filter(isTheirText);
      outcomes = theirs.map(({ setting, name }) => editSummary({ setting, name }).outcome);
      if (theirs.length === 0) return undefined;
      const audit = outcomes.map((outcome) => ({ action: "settings" as const, who: OPERATOR.id, outcome }));
      const text = erasedNotice(theirs);
      return {
        record: { ...record, changes: record.changes.filter((each) => !isTheirText(each)) },
        notice: { id: `settings:${randomUUID()}`, at: services.sharedNow(), channel, text },
        audit: await services.store.auditWrites({ channel }, audit),
      };
    });
    lines.push(...outcomes.map((outcome) => `${outcome} in ${channel}`));
  }
  return lines;
}

/**
 * Slack gives a private channel a new id when it is shared. Its settings follow it, or it would fall to the defaults.
 * Safe to do again.
 */
export async function followNewId(services: Services, { from, to }: IdChange): Promise<void> {
  const { config, store } = services;
  const old = await channelStore(services).read(from);
  await channelStore(services).update(to, async ({ changes, formerIds }) => {
    if (formerIds.includes(from)) return undefined;
    const record = {
      changes: changes.length > 0 ? changes : old.changes,
      formerIds: [from, ...old.formerIds],
    };
    const listed = sectionKey(config, { channel: from, formerChannels: old.formerIds });
    return {
      record,
      movedFrom: from,
      notice: listed
        ? { id: `new-id:${to}`, at: services.sharedNow(), text: newIdNotice(listed, to) }
        : undefined,
      audit: await store.auditWrites({ channel: to }, [
        { action: "settings", who: "switchboard", outcome: `new id for ${from}` },
      ]),
    };
  });
  await stopRunsIn(services, { from, to });
}

/** Replies and presses now come under the new id, so nobody could steer these or decide for them. */
async function stopRunsIn(
  { config, directory, store, transactions, clock }: Services,
  { from, to: newId }: IdChange,
): Promise<void> {
  function stopping(snapshot: Snapshot): Change {
    const { run } = snapshot;
    const text = stoppedForNewId(run, newId);
    return mergeChanges([
      {
        // Or its next post would fail, and ask for the bot to be invited back.
        run: { unseen: true },
        put: toldOfUnreachable(config, run).map((to) => note(`new-id:${to}`, text, { to, urgent: true })),
        audit: [{ action: "stop", who: "switchboard", outcome: "its channel has a new id" }],
      },
      requestStop(snapshot, newControl({ type: "stop" }, SWITCHBOARD, clock.now())),
    ]);
  }
  const stopIfLive = (snapshot: Snapshot): Result =>
    hasLiveWork(snapshot) ? { change: stopping(snapshot) } : {};
  for (const { run } of await store.readAll(await directory.live()))
    if (run.channel === from) await transactions.update(run.id, stopIfLive, [`new-id:${run.id}`]);
}
