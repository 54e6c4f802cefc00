import { createHash } from "node:crypto";
import type { HomeView } from "@slack/types";
import type { Intake } from "../../intake/context.js";
import type { Snapshot } from "../../run/change.js";
import type { Calling } from "../../slack/api.js";
import { decodeRef } from "../../view/actions.js";
import { BLANK, gatherHome, type Layout, type Purpose } from "./content.js";
import { type CardRef, homeStore, type StoredHome } from "./store.js";
import { homeTab } from "./view/tab.js";
import { waitingRuns } from "./waiting-runs.js";

/** Lays the tab out anew, without what is settled. Only the person's own opening or refreshing does that. */
export async function openHome(intake: Intake, user: string): Promise<void> {
  await homeStore(intake).noteViewer(user);
  await publishHome(intake, user, () => BLANK);
}

/** `onScreen` serves where no layout is stored, as for a tab that has been open for longer than a layout is kept. */
export async function redrawAfterPress(intake: Intake, user: string, onScreen: string[]): Promise<void> {
  await homeStore(intake).noteViewer(user);
  await publishHome(intake, user, (stored) => stored ?? { ...BLANK, places: cardsIn(onScreen) });
}

function cardsIn(buttonValues: string[]): CardRef[] {
  const refs = buttonValues.map(decodeRef).filter(({ id }) => id);
  return [...new Map(refs.map(({ run, id }) => [`${run} ${id}`, { run, id }])).values()];
}

/** The view is made once Slack's rate limit has room for it, so that it is the newest. */
export async function publishHome(
  intake: Intake,
  user: string,
  layoutOf: (stored: StoredHome | undefined) => Layout,
  how?: Calling,
): Promise<void> {
  const homes = homeStore(intake);
  await intake.slack.call(
    "views.publish",
    (web) =>
      homes.alone(user, async () => {
        const layout = layoutOf(await homes.read(user));
        const { view, drawn } = await drawHome(intake, user, layout, await waitingRuns(intake), "show");
        // The places are stored first and the digests last: a publish whose outcome is unknown is made again.
        await homes.write(user, { ...drawn, digest: "", gist: "" });
        await web.views.publish({ user_id: user, view });
        await homes.write(user, drawn);
      }),
    how,
  );
}

export async function drawHome(
  intake: Intake,
  user: string,
  before: Layout,
  waiting: Snapshot[],
  purpose: Purpose,
): Promise<{ view: HomeView; drawn: StoredHome; isIncomplete: boolean }> {
  const { content, layout } = await gatherHome(intake, user, before, waiting, purpose);
  const view = homeTab(content);
  // With the channels in it, a new lookup is stored even if it shows nothing, and so is not made again.
  const gist = digestOf([homeTab({ ...content, runs: content.runs.map(withoutCost) }), layout.channels]);
  const drawn = { ...layout, digest: digestOf(view), gist, drawnAt: intake.sharedNow() };
  return { view, drawn, isIncomplete: content.isIncomplete };
}

function withoutCost(snapshot: Snapshot): Snapshot {
  const { run } = snapshot;
  return { ...snapshot, run: { ...run, summary: { ...run.summary, costCents: 0 } } };
}

function digestOf(value: unknown): string {
  return createHash("sha1").update(JSON.stringify(value)).digest("base64");
}
