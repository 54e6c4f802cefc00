import type { Config } from "../../config/schema.js";
import { REDRAWS } from "../../pacing/rate-limits.js";
import { isOutdated, termsDigest } from "../../policy/changes.js";
import { awaitsPerson, type CallRecord } from "../../run/calls/call.js";
import type { Change, Snapshot } from "../../run/change.js";
import { PRIORITY } from "../../run/delivery.js";
import { note } from "../../run/inbox.js";
import { newApproversNote } from "../../view/requests/config-changes.js";
import type { Loop, Owner } from "../runtime/context.js";
import type { SessionReader } from "../session/reader.js";
import { audienceFor } from "./audience.js";

type Asked = NonNullable<CallRecord["asked"]>;

/** A place in the queue that all runs share for their redraws. */
interface Turn {
  leave: AbortController;
  hasCome: boolean;
}

function newcomersTo({ asked }: CallRecord, audience: string[]): string[] {
  return asked ? audience.filter((who) => !asked.audience.includes(who)) : [];
}

/** Redraws the open cards whose terms the config has changed. An edit notifies nobody, so new approvers get a note. */
export function newTermsLoop(owner: Owner, reader: SessionReader): Loop {
  const { cache, loops, reconciler, slack, signal } = owner;
  /** Each record is compared with the config once, and again after a reload. */
  const verdicts = new Map<string, { config: Config; isOutdated: boolean }>();
  let turn: Turn | undefined;

  function outdated(config: Config): CallRecord[] {
    const { run, calls } = cache.snapshot;
    return [...calls.values()].filter(awaitsPerson).filter((record) => {
      if (verdicts.get(record.id)?.config !== config)
        verdicts.set(record.id, { config, isOutdated: isOutdated(config, run, record) });
      return verdicts.get(record.id)?.isOutdated;
    });
  }

  function queueForTurn(): Turn {
    const queued = { leave: new AbortController(), hasCome: false };
    const left = queued.leave.signal;
    loops.spawn(async () => {
      await slack.pacer
        .take([REDRAWS], PRIORITY.progress, AbortSignal.any([signal, left]))
        .catch((error) => left.aborted || Promise.reject(error));
      queued.hasCome = true;
    });
    return queued;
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

  return async (pass) => {
    const { config } = pass;
    if (!reader.ready || outdated(config).length === 0) {
      // A run whose calls were decided meanwhile leaves its turn to the next.
      turn?.leave.abort();
      turn = undefined;
      return undefined;
    }
    turn ??= queueForTurn();
    if (!turn.hasCome) return undefined;
    const asking = new Map<string, Asked>();
    for (const record of outdated(config)) {
      const terms = termsDigest(config, cache.snapshot.run, record);
      asking.set(record.id, { terms, audience: await audienceFor(pass, record) });
    }
    await cache.change((snapshot) => askAgain(snapshot, asking));
    verdicts.clear();
    turn = undefined;
    return undefined;
  };
}
