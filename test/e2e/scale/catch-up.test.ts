import type { Redis } from "ioredis";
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

/** Returns the function that puts Redis back as it is now. */
async function snapshot(redis: Redis) {
  const keys = await redis.keys("*");
  const dumps = await Promise.all(keys.map((key) => redis.dumpBuffer(key)));
  return async () => {
    await redis.flushdb();
    await Promise.all(keys.map((key, at) => dumps[at] && redis.restore(key, 3_600_000, dumps[at])));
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
