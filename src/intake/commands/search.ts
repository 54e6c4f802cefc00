import { lookUp, personFor } from "../../operations/access.js";
import type { Snapshot } from "../../run/change.js";
import { isFoundBy, type Query, queryOf } from "../../run/search.js";
import { decodeSlackText, mentionedUsers } from "../../slack/reading/incoming-text.js";
import { foundLines, type Line } from "../../view/overview.js";
import type { Intake } from "../context.js";
import type { Invocation } from "../interactions/interaction.js";

const SHOWN = 10;
const PAGE = 100;
/** The latest runs of this channel, of each person who asks or is named, and of the workspace. */
const SEARCHED = 1_000;
/** Whether someone can see a channel takes lookups that starts need too. */
const OTHER_CHANNELS = 15;

function parseQuery(typed: string): Query {
  return queryOf(decodeSlackText(typed.replace(/<@[^<>]*>/g, " ")), mentionedUsers(typed));
}

/** This channel's runs come first. Of other channels', only those whose cards the person can see. */
export async function searchRuns(intake: Intake, { actor, channel, value }: Invocation): Promise<Line[]> {
  const { directory, people, store } = intake;
  const query = parseQuery(value);
  const [person, here, recent, ...own] = await Promise.all([
    personFor(intake, { channel }, actor.id, []),
    directory.ofChannel(channel, SEARCHED),
    directory.recent(0),
    ...[actor.id, ...query.people.slice(0, 1)].map((user) => directory.ofPerson(user, SEARCHED)),
  ]);
  const ids = [...new Set([...here, ...own.flat(), ...recent.slice(0, SEARCHED)])];

  const visible = new Map([[channel, true]]);
  async function canSee(id: string): Promise<boolean> {
    if (!visible.has(id) && visible.size <= OTHER_CHANNELS)
      visible.set(id, await lookUp(intake, { channel }, actor.id, people.canSee(person, id)));
    return !!visible.get(id);
  }

  const found: Snapshot[] = [];
  const channels = new Set([channel]);
  for (let from = 0; from < ids.length; from += PAGE) {
    for (const snapshot of await store.readAll(ids.slice(from, from + PAGE))) {
      const { run } = snapshot;
      if (run.channel.startsWith("D") && run.channel !== channel && run.startedBy !== actor.id) continue;
      channels.add(run.channel);
      if (!isFoundBy(query, run) || !(await canSee(run.channel))) continue;
      if (found.length === SHOWN) return foundLines(found, channel, "more");
      found.push(snapshot);
    }
  }
  // It must not depend on the words, or it would tell of runs that the person cannot see.
  const isWhole = ids.length >= recent.length && channels.size <= OTHER_CHANNELS + 1;
  return foundLines(found, channel, isWhole ? "all" : "partial");
}
