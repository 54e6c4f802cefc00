import { objectionTo } from "../policy/decide.js";
import { groupsIn } from "../policy/people.js";
import { needsOf, peopleIn, termsOf } from "../policy/terms.js";
import { awaitsPerson } from "../run/call.js";
import type { Snapshot } from "../run/change.js";
import { HOME, home, type Waiting } from "../view/overview.js";
import { HOME_INCOMPLETE } from "../view/replies.js";
import type { Intake } from "./context.js";

/** The calls of one run that this person's word would move forward. */
async function waitingFor(
  { config, people }: Intake,
  user: string,
  { run, calls }: Snapshot,
): Promise<Waiting[]> {
  const waiting: Waiting[] = [];
  for (const record of [...calls.values()].filter(awaitsPerson)) {
    const terms = termsOf(config, run, record);
    const person = await people.person(user, groupsIn(peopleIn(terms)));
    const choice =
      record.step === "respond"
        ? ({ result: "answer" } as const)
        : ({ result: "allow", from: "full-input" } as const);
    if (objectionTo(config, run, record, terms, person, choice)) continue;
    waiting.push({ run, record, needs: needsOf(terms, record.votes, run) });
  }
  return waiting;
}

export async function publishHome(intake: Intake, user: string, notice?: string): Promise<void> {
  const { directory, people, slack, store } = intake;
  const [viewer, open, own] = await Promise.all([
    people.user(user),
    directory.waiting(),
    directory.ofPerson(user, HOME.runs),
  ]);
  let failed = false;
  /** What cannot be checked is left out. */
  const ifVisible = async <T>(channel: string, found: Promise<T[]>): Promise<T[]> => {
    try {
      const items = await found;
      return items.length > 0 && (await people.canSee(viewer, channel)) ? items : [];
    } catch {
      failed = true;
      return [];
    }
  };

  const blocked = await store.readAll([...new Set(open.map(({ run }) => run))]);
  const waiting = await Promise.all(
    blocked.map((each) => ifVisible(each.run.channel, waitingFor(intake, user, each))),
  );
  const runs = await Promise.all(
    (await store.readAll(own)).map(({ run }) => ifVisible(run.channel, Promise.resolve([run]))),
  );
  const warning = failed ? HOME_INCOMPLETE : undefined;
  const view = home(waiting.flat(), runs.flat(), notice ?? warning);
  await slack.call("views.publish", (web) => web.views.publish({ user_id: user, view }));
}
