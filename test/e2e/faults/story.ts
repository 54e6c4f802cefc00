import type { TestContext } from "vitest";
import type { Message } from "../../../src/sandbox/slack/index.js";
import type { World } from "../../harness/world.js";

export type Scene = World & { expect: TestContext["expect"] };
type Run = Omit<Awaited<ReturnType<World["run"]>>, "id">;

const PHRASES =
  /Looking into it|find the slow query|\d+ tool calls?|wants to run|Allowed by @ana|Found a lock|It is fixed|⚠️.*/g;

/** How often the app's messages show this text, however they are grouped. */
export function timesShown({ slack }: Scene, text: string) {
  // After its state and prompt, a finished run's card repeats the opening of the answer.
  const own = ({ text, buttons }: Message) =>
    buttons.includes("Transcript") ? text.split("\n", 2).join() : text;
  return slack.findMessages().reduce((sum, message) => sum + own(message).split(text).length - 1, 0);
}

/** Everything that the app sent to the session, whatever became of it. */
export function sentTo({ session }: Pick<Run, "session">) {
  return session.received.map(({ type, outcome }) => `${type} ${outcome}`);
}

export const PROMPT = "user.message accepted";
export const REPLY = "user.message accepted";
export const DECISION = "user.tool_confirmation accepted";

/** Picks out a call to either service by what it carries. */
export function carrying(text: string) {
  return (call: unknown) => JSON.stringify(call).includes(text);
}

export function untilAtRest({ expect, isAtRest }: Scene) {
  return expect.poll(isAtRest, { interval: 100, timeout: 45_000 }).toBe(true);
}

/** The agent answers and ends its turn. Once the run is at rest, nothing more can arrive. */
export async function finish(world: Scene, { session, card }: Run, answer = "It is fixed.") {
  session.says(answer);
  session.endsTurn();
  await world.slack.waitForMessage({ text: answer, thread: card });
  await untilAtRest(world);
}

/** The agent asks to run a command, and its card is up. */
export async function ask({ slack }: Scene, { session, card }: Run, command = "rm old.log") {
  const call = session.asks("bash", { command });
  return { call, request: await slack.waitForMessage({ text: command, button: "Allow", thread: card }) };
}

/**
 * Plays one run with everything in it that can be lost or doubled: a prompt, answers, a subagent, an approval
 * and a reply. It must end the same way whatever goes wrong. `disturb` is called just before each burst of events.
 */
export async function survive(
  world: Scene,
  disturb: (run: Run) => unknown = () => {},
  channel = world.slack.general,
) {
  const { slack, agents, ana, expect } = world;
  const prompt = `why is checkout failing, ${channel.name}?`;
  const run = await world.run(prompt, { channel });
  const { session, card } = run;

  await disturb(run);
  session.says("Looking into it.");
  const analyst = session.subagent("db-analyst", "find the slow query");
  const call = analyst.asks("bash", { command: "psql -l" });
  const request = await slack.waitForMessage({ button: "Allow", thread: card });
  await ana.click(request, "Allow");
  await call.answer;
  await ana.say("now fix it", { thread: card });
  await session.nextMessage();

  await disturb(run);
  call.finish("orders");
  analyst.reports("Found a lock.");
  await finish(world, run);

  const told = (messages: Message[]) =>
    messages.filter(({ fromApp }) => fromApp).flatMap(({ text }) => text.match(PHRASES) ?? text);
  const [, own, ...extra] = slack.messages(channel);
  const main = told(slack.thread(card));
  expect(extra).toEqual([]);
  expect(card.text).toContain("Done");
  expect(own?.text).toMatch(/^db-analyst.*done/);
  // A request may overtake what was said before it, and what turns up late is appended.
  expect(main.toSorted()).toEqual(["Allowed by @ana", "It is fixed", "Looking into it", "wants to run"]);
  expect(told(slack.thread(own as Message)).toSorted()).toEqual([
    "1 tool call",
    "Found a lock",
    "find the slow query",
  ]);
  expect(slack.findMessages({ button: "Allow", channel })).toEqual([]);
  expect(slack.findMessages({ channel }).flatMap(({ notified }) => notified)).toEqual(["U0ANA"]);
  const sessions = agents.sessions.filter(({ params }) => params.metadata?.switchboard_run === run.id);
  expect(sessions).toHaveLength(1);
  expect(sentTo(run)).toEqual([PROMPT, DECISION, REPLY]);
  return run;
}
