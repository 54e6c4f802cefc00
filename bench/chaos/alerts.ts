import { createPerson } from "./person.js";
import { occurrences, withoutRecaps } from "./run.js";
import type { Stage } from "./stage.js";

const RUNS = 2;
const REPEATS = 2;

/** For the config's `channels`. */
export const ALERT_CHANNEL = {
  C0ALERTS: {
    approvers: ["U0ONCALL"],
    triggers: { pages: { from: "B0PAGER", prompt: "Triage this alert.", max_per_hour: RUNS } },
  },
};

/** Alerts and their repeats fall across the storm, and then pass the cap. Nobody posts one again. */
export async function playAlerts(stage: Stage, stormMs: number): Promise<void> {
  const { slack, agents } = stage.world;
  const channel = slack.channels.get("C0ALERTS") ?? slack.addChannel("alerts");
  const pager = slack.as(slack.addPerson("pager", { kind: "bot" }));
  const onCall = createPerson(stage, "oncall", channel);
  const posted = () => slack.findMessages({ channel });
  const sessionsOf = (name: string) => agents.sessions.filter(({ prompt }) => prompt.includes(name));

  async function fire(name: string, count: number): Promise<void> {
    stage.note(`alert ${name} fires with ${count}`);
    await pager.alert({ attachments: [{ title: `[FIRING:${count}] ${name}` }] }, { channel });
  }

  async function triage(name: string): Promise<void> {
    const cards = () => posted().filter(({ text }) => text.includes(name) && text.includes("started by"));
    const [command, answer] = [stage.mark("fix"), stage.mark("answer")];
    stage.expect(`${name}: a session`, () => sessionsOf(name).length);
    stage.expect(`${name}: a card`, () => cards().length);
    stage.expect(`${name}: its repeats on the card`, () => occurrences(cards(), `repeated ${REPEATS} times`));
    stage.expect(`${name}: the answer`, () => occurrences(withoutRecaps(posted()), answer));

    const session = await stage.until(() => sessionsOf(name)[0]);
    const call = session.asks("bash", { command });
    const allowed = () => session.accepted("user.tool_confirmation").length;
    stage.expect(`${name}: the Allow in the session`, allowed);
    const request = () => {
      const message = posted().find(
        ({ text, buttons }) => text.includes(command) && buttons.includes("Allow"),
      );
      return message && { message };
    };
    await onCall.click(request, "Allow", allowed);
    call.finish("ok");
    session.says(answer);
    session.endsTurn();
  }

  const names = Array.from({ length: RUNS }, () => stage.mark("alert"));
  const gapMs = stormMs / (RUNS * (1 + REPEATS) + 2);
  const triaged = Promise.all(names.map(triage));
  // It is awaited below, after the alerts that it waits for.
  triaged.catch(() => {});
  for (let count = 1; count <= 1 + REPEATS; count++) {
    for (const name of names) await Promise.all([fire(name, count), stage.sleep(gapMs)]);
  }
  stage.expect("a link for each first repeat", () => {
    const links = occurrences(posted(), "repeats an earlier one");
    return links < RUNS ? 0 : 1 + links - RUNS;
  });

  // Events can overtake each other, so these wait until the cap's places are taken.
  await stage.until(() => names.every((name) => sessionsOf(name).length > 0));
  for (const name of [stage.mark("alert"), stage.mark("alert")]) {
    stage.expect(`${name}: no run past the cap`, () => 1 + sessionsOf(name).length);
    await fire(name, 1);
  }
  stage.expect("the notice of the cap", () => occurrences(posted(), "which is its limit"));
  await triaged;
}
