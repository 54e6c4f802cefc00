import type { Redis } from "ioredis";
import { key } from "../../../src/store/keys.js";
import { scenario } from "../../harness/scenario.js";
import type { World } from "../../harness/world.js";

type Session = Awaited<ReturnType<World["run"]>>["session"];

const timesHeard = (session: Session, text: string) =>
  session.events.filter((event) => event.type === "user.message" && JSON.stringify(event).includes(text))
    .length;

async function finishedRun(world: World, prompt: string) {
  const started = await world.run(prompt);
  started.session.says(`Finished ${prompt}`);
  started.session.endsTurn();
  await world.slack.waitForMessage(`Finished ${prompt}`);
  return started;
}

scenario("only threads with news are read, and one that cannot be holds up no other", async (world) => {
  const { slack, ana, expect } = world;
  const oldest = await finishedRun(world, "the oldest");
  const quiet = await finishedRun(world, "the quiet one");
  const broken = await finishedRun(world, "the broken one");
  await world.stop();
  await ana.say("look at the disk", { thread: oldest.card });
  await ana.say("look at the queue", { thread: broken.card });
  const mend = slack.fail("conversations.replies", "500", {
    times: Infinity,
    when: ({ ts }) => ts === broken.card.ts,
  });

  await world.start();
  await expect.poll(() => timesHeard(oldest.session, "look at the disk")).toBe(1);
  expect(timesHeard(broken.session, "look at the queue")).toBe(0);
  mend();
  await expect.poll(() => timesHeard(broken.session, "look at the queue")).toBe(1);
  const read = slack.calls.filter(({ method }) => method === "conversations.replies");
  expect(read.map(({ args }) => args.ts)).not.toContain(quiet.card.ts);
});

scenario(
  "a reply is not passed on while an earlier one in another of its run's threads is unread",
  async (world) => {
    const { slack, ana, redis, expect } = world;
    const { id, session, card } = await world.run();
    session.subagent("helper");
    const thread = await slack.waitForMessage({ text: /^helper/, thread: null });
    await slack.waitForMessage({ text: "Task from", thread });
    await world.stop();
    await ana.say("drain db-2", { thread: card });
    await ana.say("then restart it", { thread });

    const reading = slack.hold("conversations.replies", "before", { when: ({ ts }) => ts === card.ts });
    await world.start("slack");
    await reading.reached;
    const queued = async () =>
      (await redis.hvals(key.run(id, "inbox"))).join().match(/drain db-2|then restart it/g);
    expect(await queued()).toBeNull();
    reading.release();
    await expect.poll(queued).toHaveLength(2);
  },
);

/** Returns the function that puts Redis back as it is now. */
async function snapshot(redis: Redis) {
  const keys = await redis.keys("*");
  const dumps = await Promise.all(keys.map((name) => redis.dumpBuffer(name)));
  return async () => {
    await redis.flushdb();
    await Promise.all(keys.map((name, at) => dumps[at] && redis.restore(name, 3_600_000, dumps[at])));
  };
}

scenario("a Redis restored from an older snapshot sends no instruction again", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card } = await finishedRun(world, "the release");
  await expect.poll(world.isAtRest).toBe(true);
  const restore = await snapshot(world.redis);

  const marked = await ana.say("deploy to staging", { thread: card });
  await expect.poll(() => marked.reactions).toHaveLength(1);
  session.endsTurn();
  // This one gets no 👀, so only the session's history shows that it was sent.
  slack.fail("reactions.add", { error: "too_many_reactions" });
  await ana.say("deploy to production", { thread: card });
  await expect.poll(() => timesHeard(session, "deploy to production")).toBe(1);
  session.endsTurn();
  await expect.poll(world.isAtRest).toBe(true);
  await world.stop();
  await restore();
  await ana.say("deploy to staging", { thread: card });
  await ana.say("and report back", { thread: card });

  await world.start();
  await expect.poll(() => timesHeard(session, "deploy to staging")).toBe(2);
  session.endsTurn();
  await expect.poll(() => timesHeard(session, "and report back")).toBe(1);
  expect(timesHeard(session, "deploy to production")).toBe(1);
  expect(timesHeard(session, "deploy to staging")).toBe(2);
});
