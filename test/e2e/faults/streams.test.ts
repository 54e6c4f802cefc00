import { scenario } from "../../harness/scenario.js";
import { ask, finish, survive, timesShown, untilAtRest } from "./story.js";

const quickToNoticeSilence = { timing: { silenceMs: 2_000 }, agents: { heartbeatMs: 200 } };

scenario(
  "nothing is lost or doubled when streams end in mid-turn, are cut, go silent, or send an error or bad JSON",
  quickToNoticeSilence,
  async (world) => {
    const { slack, agents, expect } = world;
    const faults = ["end", "cut", "silence", "error", "bad-json"] as const;
    const breaking =
      (fault) =>
      async ({ session }) => {
        await expect.poll(() => session.openStreams).toBeGreaterThan(0);
        agents.breakStreams(fault, session.id);
      };
    await Promise.all(faults.map((fault) => survive(world, breaking(fault), slack.addChannel(fault))));
    expect(agents.sessions).toHaveLength(faults.length);
  },
);

scenario("every event comes twice, and in each burst later ones overtake earlier ones", async (world) => {
  let count = 0;
  world.agents.faults.onEvent = () => ({ repeat: true, delayMs: 400 - (++count % 8) * 50 });
  await survive(world);
});

scenario("a stream is opened again for as long as the session works", async (world) => {
  const { agents, slack, expect } = world;
  const run = await world.run();
  for (let round = 0; round < 12; round++) {
    await expect.poll(() => run.session.openStreams).toBe(1);
    agents.breakStreams("end");
    run.session.says(`Step ${round}.`);
    await expect.poll(() => run.session.openStreams).toBe(0);
  }
  await finish(world, run);
  const steps = slack.thread(run.card).flatMap(({ text }) => text.match(/(?<=Step )\d+/g) ?? []);
  expect(steps.map(Number)).toEqual([...Array(12).keys()]);
});

const slowToList = { timing: { settleMs: 2_500 } };

scenario(
  "events that no stream carried and that become listable late are shown",
  slowToList,
  async (world) => {
    const { agents, slack, expect } = world;
    const run = await world.run();
    const { session, card } = run;
    await expect.poll(() => session.openStreams).toBe(1);

    // The listing that follows the reconnect comes too early for this one.
    agents.breakStreams("cut");
    agents.faults.nextEvent("agent.message", { listLateMs: 2_000 });
    session.says("Said between two streams.");
    await slack.waitForMessage({ text: "Said between two streams.", thread: card });

    agents.faults.nextEvent("agent.message", { unstreamed: true, listLateMs: 1_500 });
    await finish(world, run, "Said last of all.");
    expect(timesShown(world, "Said between two streams.")).toBe(1);
    expect(timesShown(world, "Said last of all.")).toBe(1);
  },
);

scenario("live text that a cut stream leaves half written ends as one whole answer", async (world) => {
  const { agents, slack, expect } = world;
  const { session, card } = await world.run();
  await expect.poll(() => session.openStreams).toBe(1);
  const live = session.writes().delta("The cause is");
  await slack.waitForMessage({ text: "is writing", thread: card });

  agents.breakStreams("cut");
  live.delta(" a lock.").finish();
  session.endsTurn();
  await untilAtRest(world);
  expect(slack.thread(card).map(({ text }) => text)).toEqual(["Lead\nThe cause is a lock."]);
});

scenario("a click takes effect, and its card says so, while the stream is silent", async (world) => {
  const { agents, slack, ana, expect } = world;
  const { call, request } = await ask(world, await world.run());
  agents.breakStreams("silence");
  await ana.click(request, "Allow");
  await expect(call.answer).resolves.toMatchObject({ result: "allow" });
  await slack.waitForEdit(request, "Allowed by @ana");
  expect(request.buttons).toEqual([]);
});
