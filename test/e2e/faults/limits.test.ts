import { describe } from "vitest";
import { scenario } from "../../harness/scenario.js";
import { ask, DECISION, finish, PROMPT, REPLY, sentTo, timesShown, untilAtRest } from "./story.js";

const limits = (set: Record<string, number>) => ({ config: { limits: set } });
const FIVE_MB = "One more line of a very long log.\n".repeat(150_000);

scenario(
  "a prompt or a reply that is too long, or one more than a run holds, is refused by name",
  limits({ message_chars: 20, held_replies: 2 }),
  async (world) => {
    const { agents, ana, expect } = world;
    await ana.command(`/agent run ${"p".repeat(21)}`);
    await ana.waitForPrivate(/21 characters.*limit is 20 \(limits\.message_chars\).*p{21}/s);

    const run = await world.run("p".repeat(20));
    await ana.say("r".repeat(22), { thread: run.card });
    await ana.waitForPrivate(/not sent.*22 characters.*limits\.message_chars/);
    await ana.say("r".repeat(20), { thread: run.card });
    expect((await run.session.nextMessage()).text).not.toContain("r".repeat(21));
    expect(agents.sessions).toHaveLength(1);

    const { request } = await ask(world, run);
    for (const text of ["first", "second", "third"]) await ana.say(text, { thread: run.card });
    await ana.waitForPrivate(/not sent.*already holds 2.*limits\.held_replies/);
    await ana.click(request, "Allow");
    expect((await run.session.nextMessage()).text).toContain("first");
    expect((await run.session.nextMessage()).text).toContain("second");
    await finish(world, run);
    expect(sentTo(run)).toEqual([PROMPT, REPLY, DECISION, REPLY, REPLY]);
  },
);

const fewRuns = limits({ runs_per_person: 1, live_runs: 2 });

scenario(
  "a run past a person's or the workspace's limit is refused until one finishes",
  fewRuns,
  async (world) => {
    const { agents, ana, cat, people, redis, expect } = world;
    const first = await world.run("ana's first");
    await ana.command("/agent run ana's second");
    await ana.waitForPrivate(/You have 1 live run\b.*limits\.runs_per_person/);
    await world.run("bob's first", { by: people.bob });
    await cat.command("/agent run cat's first");
    await cat.waitForPrivate(/workspace has 2 live runs.*limits\.live_runs/);
    expect(agents.sessions).toHaveLength(2);

    first.session.endsTurn();
    await expect.poll(() => redis.zcard("switchboard:live")).toBe(1);
    await world.run("ana's third");
  },
);

// Apart from the others, since parsing this much would keep their apps from acknowledging in time.
describe("at full size", () => {
  scenario(
    "5 MB of result, input and answer are cut with a mark, and hold up no other run",
    { realRates: true },
    async (world) => {
      const { slack, expect } = world;
      const big = await world.run("read the log");
      const other = await world.run("say hello", { channel: slack.addChannel("quiet") });
      big.session.uses("write", { file_path: "huge.log", content: FIVE_MB }, FIVE_MB);
      big.session.says(FIVE_MB);
      big.session.endsTurn();
      other.session.says("Hello.");
      other.session.endsTurn();

      const hello = await slack.waitForMessage({ text: "Hello.", thread: other.card });
      const mark = await slack.waitForMessage({
        text: /Cut here: 5,070,000 more characters/,
        thread: big.card,
      });
      await untilAtRest(world);
      expect(hello.postedAtMs).toBeLessThan(mark.postedAtMs);
      expect(slack.thread(big.card).length).toBeLessThanOrEqual(13);
      expect(timesShown(world, "One more line of a very long log.")).toBeGreaterThan(850);
      expect(timesShown(world, "✓ write huge.log")).toBe(1);
    },
  );
});
