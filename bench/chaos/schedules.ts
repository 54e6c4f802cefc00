import { scheduleSoon } from "../../test/harness/schedule.js";
import { occurrences, withoutRecaps } from "./run.js";
import type { Stage } from "./stage.js";

const RUNS = 2;

/** Schedules fall due across the storm, once each. The last is a guest's, who may start nothing. */
export async function playSchedules(stage: Stage, stormMs: number): Promise<void> {
  const { slack, agents, redis } = stage.world;
  const channel = slack.addChannel("reports");
  const posted = () => slack.findMessages({ channel });

  async function schedule(number: number, creator: string): Promise<string> {
    const prompt = stage.mark("report");
    const inMs = (stormMs * (number + 1)) / (RUNS + 2);
    const definition = { id: `schedule${number}`, channel: channel.id, creator, prompt };
    // Redis may be away, and the write is safe to repeat.
    await stage.until(() =>
      scheduleSoon(redis, inMs, definition).then(
        () => true,
        () => false,
      ),
    );
    stage.note(`${prompt} is due in ${inMs} ms`);
    return prompt;
  }
  const sessionsOf = (prompt: string) => agents.sessions.filter((each) => each.prompt.includes(prompt));

  async function report(number: number): Promise<void> {
    const prompt = await schedule(number, slack.addPerson(`planner${number}`).id);
    const answer = stage.mark("answer");
    const cards = () => posted().filter(({ text }) => text.includes(prompt) && text.includes("started by"));
    stage.expect(`${prompt}: a session`, () => sessionsOf(prompt).length);
    stage.expect(`${prompt}: a card`, () => cards().length);
    stage.expect(`${prompt}: the answer`, () => occurrences(withoutRecaps(posted()), answer));
    const session = await stage.until(() => sessionsOf(prompt)[0]);
    session.says(answer);
    session.endsTurn();
  }

  async function refused(): Promise<void> {
    const prompt = await schedule(RUNS, slack.addPerson("visitor", { kind: "guest" }).id);
    stage.expect(`${prompt}: no run`, () => 1 + sessionsOf(prompt).length);
    stage.expect(`${prompt}: the notice of its pause`, () => occurrences(posted(), "is paused"));
  }

  stage.expect("no firing skipped or missed", () => 1 + occurrences(posted(), /skipped|missed/));
  await Promise.all([...Array.from({ length: RUNS }, (_, number) => report(number)), refused()]);
}
