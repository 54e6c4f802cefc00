import { REDRAWS } from "../../pacing/rate-limits.js";
import { isOutdated, termsDigest } from "../../policy/changes.js";
import { awaitsPerson, type CallRecord } from "../../run/call.js";
import type { Change, Snapshot } from "../../run/change.js";
import { PRIORITY } from "../../run/delivery.js";
import { note } from "../../run/inbox.js";
import { newApproversNote } from "../../view/config-changes.js";
import type { Owner } from "../runtime/context.js";
import type { Loop } from "../runtime/loops.js";
import type { SessionReader } from "../session/reader.js";
import { audienceFor } from "./calls.js";

type Asked = NonNullable<CallRecord["asked"]>;

function newcomersTo({ asked, notifies }: CallRecord, audience: string[]): string[] {
  // Of a call that the first release opened, only the first card of a burst tells who was asked.
  const before = asked?.audience ?? (notifies.length > 0 ? notifies : audience);
  return audience.filter((who) => !before.includes(who));
}

/** Redraws the open cards whose terms the config has changed. An edit notifies nobody, so new approvers get a note. */
export function newTermsLoop(owner: Owner, reader: SessionReader): Loop {
  const { config, cache, reconciler, slack, signal } = owner;
  /** The count of reloads at which each record was last found to be up to date. */
  const checkedAt = new Map<string, number>();

  function outdated(): CallRecord[] {
    const { run, calls } = cache.snapshot;
    return [...calls.values()].filter((record) => {
      if (checkedAt.get(record.id) === owner.reloads) return false;
      if (isOutdated(config, run, record)) return true;
      if (awaitsPerson(record)) checkedAt.set(record.id, owner.reloads);
      return false;
    });
  }

  function askAgain({ run, calls, revision }: Snapshot, asking: Map<string, Asked>): Change | undefined {
    const changes = [...asking].flatMap(([id, asked]) => {
      const record = calls.get(id);
      if (!record || !awaitsPerson(record)) return [];
      const notifies = record.notifies.length > 0 ? asked.audience : [];
      return { record: { ...record, asked, notifies }, newcomers: newcomersTo(record, asked.audience) };
    });
    if (changes.length === 0) return undefined;
    const records = changes.map(({ record }) => record);
    const [first, ...rest] = changes.flatMap(({ record, newcomers }) => (newcomers.length > 0 ? record : []));
    if (!first) return { calls: records };
    const to = [...new Set(changes.flatMap(({ newcomers }) => newcomers))];
    const text = newApproversNote(run, [first, ...rest], to, reconciler.locate(first.id));
    return { calls: records, put: [note(`new-approvers:${revision}`, text, { urgent: true })] };
  }

  return async () => {
    if (!reader.ready || outdated().length === 0) return undefined;
    await slack.pacer.take([REDRAWS], PRIORITY.progress, signal);
    const asking = new Map<string, Asked>();
    for (const record of outdated()) {
      const terms = termsDigest(config, cache.snapshot.run, record);
      asking.set(record.id, { terms, audience: await audienceFor(owner, record) });
    }
    await cache.change((snapshot) => askAgain(snapshot, asking));
    return undefined;
  };
}
