import type { Intake } from "../../intake/context.js";
import { isForwardedFor } from "../../policy/forwarding.js";
import { awaitsPerson, type CallRecord } from "../../run/calls/call.js";
import type { Snapshot } from "../../run/change.js";
import type { Run } from "../../run/run.js";
import { requestOf, type Viewer } from "./requests.js";
import type { CardRef, StoredHome } from "./store.js";
import { HOME, type HomeCard, type HomeContent, howManyFit } from "./view/tab.js";
import { gatherWelcome, offersStart } from "./welcome.js";

/** What a redraw keeps of the Home that Slack holds. */
export type Layout = Pick<StoredHome, "places" | "channels" | "welcome">;
export const BLANK: Layout = { places: [], channels: {} };

/** One person's Home, while it is being gathered. */
interface Gathering {
  intake: Intake;
  user: string;
  channels: Layout["channels"];
  lookups: Map<string, Promise<Viewer | undefined>>;
  isIncomplete: boolean;
  purpose: Purpose;
}

/** A Home is drawn to be shown, or only to check whether the one that Slack holds is stale. */
export type Purpose = "show" | "check";

/** Every card that is there stays in its place. The oldest of the others fill what room is left. */
export async function gatherHome(
  intake: Intake,
  user: string,
  layout: Layout,
  waiting: Snapshot[],
  purpose: Purpose,
): Promise<{ content: HomeContent; layout: Layout }> {
  const gathering: Gathering = {
    intake,
    user,
    channels: { ...layout.channels },
    lookups: new Map(),
    isIncomplete: false,
    purpose,
  };
  const [kept, unplaced, runs] = await Promise.all([
    keptCards(gathering, layout.places),
    unplacedCards(gathering, layout.places, waiting),
    ownRuns(gathering),
  ]);
  let { welcome } = layout;
  // Someone who is waited for gets their requests first, with no more lookups.
  if (welcome === undefined && kept.length + unplaced.length > 0) welcome = null;
  if (welcome === undefined) welcome = await orNothing(gathering, gatherWelcome(intake, user));
  const room = Math.max(0, howManyFit([...kept, ...unplaced], welcome) - kept.length);
  // The person may have left a channel since it was looked up, and must get no new card from it.
  const added = await filter(
    unplaced.slice(0, room),
    async ({ run, isForwarded }) => isForwarded || lookUpChannel(gathering, run.channel),
  );
  const cards = [...kept, ...added];
  const { channels, isIncomplete } = gathering;
  const more = unplaced.slice(room).length;
  return {
    content: { cards, more, runs, isIncomplete, offersStart: offersStart(intake), welcome },
    layout: { places: cards.map(({ run, record }) => ({ run: run.id, id: record.id })), channels, welcome },
  };
}

async function keptCards(gathering: Gathering, places: CardRef[]): Promise<HomeCard[]> {
  const { store } = gathering.intake;
  const snapshots = await store.readAll([...new Set(places.map(({ run }) => run))]);
  const cards = places.map(async (place) => {
    const snapshot = snapshots.find(({ run }) => run.id === place.run);
    const record = snapshot && (await store.record(snapshot, place.id));
    return record && (await staysVisible(gathering, snapshot.run, record))
      ? cardOf(gathering, snapshot, record)
      : [];
  });
  return (await Promise.all(cards)).flat();
}

async function unplacedCards(
  gathering: Gathering,
  places: CardRef[],
  waiting: Snapshot[],
): Promise<HomeCard[]> {
  const cards = waiting.flatMap((snapshot) =>
    [...snapshot.calls.values()]
      .filter((record) => awaitsPerson(record))
      .filter((record) => !places.some((place) => place.run === snapshot.run.id && place.id === record.id))
      .map((record) => cardOf(gathering, snapshot, record)),
  );
  const theirs = (await Promise.all(cards)).filter(({ isTheirs }) => isTheirs);
  theirs.sort((a, b) => a.record.openedAt - b.record.openedAt);
  return filter(theirs, async ({ run, isForwarded }) => isForwarded || canSee(gathering, run.channel));
}

async function ownRuns(gathering: Gathering): Promise<Snapshot[]> {
  const { directory, store } = gathering.intake;
  const runs = await store.readAll(await directory.ofPerson(gathering.user, HOME.runs));
  const isVisible = gathering.purpose === "show" ? lookUpChannel : canSee;
  return filter(runs, ({ run }) => isVisible(gathering, run.channel));
}

async function cardOf(gathering: Gathering, snapshot: Snapshot, record: CallRecord): Promise<HomeCard> {
  const { run } = snapshot;
  const { needs, held, groups, waitsFor } = requestOf(gathering.intake.config, snapshot, record);
  const viewer = awaitsPerson(record) && (await viewerAmong(gathering, groups));
  const isForwarded = isForwardedFor(gathering.user, run, record);
  return { run, record, needs, held, isForwarded, isTheirs: !!viewer && waitsFor(viewer) };
}

/** One lookup serves all the cards that name the same groups. */
function viewerAmong(gathering: Gathering, groups: string[]): Promise<Viewer | undefined> {
  const { intake, user, lookups } = gathering;
  const lookUp = async (): Promise<Viewer> => {
    const person = await intake.people.person(user, groups);
    return { person, key: JSON.stringify(person) };
  };
  const lookup = lookups.get(groups.join()) ?? orNothing(gathering, lookUp());
  lookups.set(groups.join(), lookup);
  return lookup;
}

/** Goes by the last lookup, so that a Home that nobody is looking at spends none of those that a start needs. */
async function canSee(gathering: Gathering, channel: string): Promise<boolean> {
  return gathering.channels[channel] ?? lookUpChannel(gathering, channel);
}

/**
 * Nothing is shown, and no open card is kept, on an old lookup. One that fails throws and leaves Home as it is,
 * since dropping the card would move the buttons below it.
 */
async function staysVisible(gathering: Gathering, run: Run, record: CallRecord): Promise<boolean> {
  if (isForwardedFor(gathering.user, run, record)) return true;
  const { channel } = run;
  const needsLookup = gathering.purpose === "show" || awaitsPerson(record);
  return needsLookup ? askSlack(gathering, channel) : canSee(gathering, channel);
}

async function lookUpChannel(gathering: Gathering, channel: string): Promise<boolean> {
  return !!(await orNothing(gathering, askSlack(gathering, channel)));
}

async function askSlack(
  { intake: { people }, user, channels }: Gathering,
  channel: string,
): Promise<boolean> {
  const isVisible = await people.canSee(await people.user(user), channel);
  channels[channel] = isVisible;
  return isVisible;
}

/** What cannot be checked is left out, and Home says so. */
async function orNothing<T>(gathering: Gathering, lookup: Promise<T>): Promise<T | undefined> {
  return lookup.catch(() => {
    gathering.isIncomplete = true;
    return undefined;
  });
}

async function filter<T>(items: T[], keeps: (item: T) => Promise<boolean>): Promise<T[]> {
  const verdicts = await Promise.all(items.map(keeps));
  return items.filter((_, index) => verdicts[index]);
}
