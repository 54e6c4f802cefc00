import type { Channel, Message } from "../../src/sandbox/slack/index.js";
import { createMutex } from "../../src/support/async.js";
import type { Stage } from "./stage.js";

const AGAIN_MS = 2_000;
/** A trigger expires after three seconds, so a form that has not opened by now never will. */
const FORM_MS = 5_000;
const TRY_AGAIN = /try again/i;

/** A button, if it is on show now. */
export type Finder = () => { message: Message; near?: string } | undefined;

export type Person = ReturnType<typeof createPerson>;

/**
 * Someone who tries again only when Slack shows that an action failed, or the app says so. After any other
 * outcome they wait, so whatever the app drops in silence stays lost.
 */
export function createPerson(stage: Stage, name: string, channel: Channel) {
  const { slack } = stage.world;
  const person = slack.addPerson(name);
  const actor = slack.as(person);
  const dm = slack.dmWith(person);
  const oneAtATime = createMutex();
  // A form that had to be acked before its answer was known is refused by DM.
  const refusals = () =>
    [...actor.privately(), ...slack.messages(dm)].filter(({ text }) => TRY_AGAIN.test(text)).length;

  /** `act` gives false, or throws, if it visibly failed. `isDone` only ends the watch for a refusal. */
  function persist(act: () => Promise<boolean>, isDone: () => unknown): Promise<void> {
    return oneAtATime(async () => {
      while (!isDone()) {
        const before = refusals();
        const failure = await act().then((ok) => !ok && "no luck", String);
        if (!failure) await stage.until(() => isDone() || refusals() > before);
        if (isDone()) return;
        stage.note(`${name} will try again: ${failure || "was told to"}`);
        await stage.sleep(AGAIN_MS);
      }
    });
  }

  /** False if the button has gone without being pressed. */
  async function press(find: Finder, label: string, isDone: () => unknown): Promise<boolean> {
    await stage.until(() => isDone() || find());
    const found = find();
    if (found) await actor.click(found.message, label, { near: found.near });
    return !!found;
  }

  return {
    name,
    say: actor.say,

    command: (typed: () => string, isDone: () => unknown) =>
      persist(() => actor.command(typed(), { channel }).then(() => true), isDone),

    click: (find: Finder, label: string, isDone: () => unknown) =>
      persist(() => press(find, label, isDone), isDone),

    /** A form that is refused stays open, with what was typed. */
    async fillIn(find: Finder, label: string, answers: Record<string, string>, isDone: () => unknown) {
      await persist(async () => {
        if (!actor.currentForm()) await press(find, label, isDone);
        if (!(await stage.within(FORM_MS, actor.currentForm))) return false;
        const errors = Object.values((await actor.submit(answers)).errors);
        if (errors.length > 0) stage.note(`${name} reads: ${errors}`);
        return !errors.some((error) => TRY_AGAIN.test(error));
      }, isDone);
      if (actor.currentForm()) await actor.closeForm();
    },
  };
}
