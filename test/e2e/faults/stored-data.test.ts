import { key } from "../../../src/store/keys.js";
import { restore } from "../../fixtures/stored-run.js";
import { runCommand } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";
import {
  ask,
  carrying,
  DECISION,
  finish,
  PROMPT,
  REPLY,
  type Scene,
  sentTo,
  timesShown,
  untilAtRest,
} from "./story.js";

const DAY_MS = 86_400_000;
const notStarted = { start: false };

async function lifetimes({ redis }: Scene) {
  const keys = await redis.keys("*");
  return Promise.all(keys.map(async (key) => ({ key, ms: await redis.pttl(key) })));
}

async function immortal(world: Scene) {
  return (await lifetimes(world)).filter(({ ms }) => ms === -1).map(({ key }) => key);
}

/** The queues' keys that stand for work: jobs, and the lists and sets that hold them. */
async function jobs({ redis }: Scene) {
  const keys = await redis.keys("switchboard:queue:*");
  return keys.filter((key) => !/:(meta|id|events|marker|stalled|stalled-check)$/.test(key));
}

scenario(
  "a click wakes a resting run; finished, it has no stream, job or polling, and its keys will expire",
  { timing: { lingerMs: 1_000 } },
  async (world) => {
    const { slack, agents, ana, expect } = world;
    const run = await world.run();
    const { call, request } = await ask(world, run);
    await untilAtRest(world);
    expect(await jobs(world)).toContain("switchboard:queue:timers:delayed");
    await ana.click(request, "Allow");
    await call.answer;
    run.session.subagent("helper").reports("Nothing to tidy.");
    run.session.spends(5);
    await finish(world, run);
    expect(sentTo(run)).toEqual([PROMPT, DECISION]);
    expect(agents.openStreams).toBe(0);
    expect(await jobs(world)).toEqual([]);
    const callsAbout = () => [
      agents.calls.filter(carrying(run.session.id)).length,
      slack.calls.filter(({ args }) => args.channel === slack.general.id).length,
    ];
    const atRest = callsAbout();

    // The whole life of another run goes by.
    await finish(world, await world.run("another", { channel: slack.addChannel("other") }));
    expect(callsAbout()).toEqual(atRest);
    await expect.poll(() => immortal(world)).toEqual(["switchboard:version"]);
    const own = (await lifetimes(world)).filter(({ key }) => key.includes(`:run:${run.id}:`));
    expect(new Set(own.map(({ ms }) => Math.round(ms / DAY_MS)))).toEqual(new Set([30]));
  },
);

const lookIn = { timing: { lingerMs: 1_000, lookInMs: 2_500 } };

scenario("a run with an open call stops being followed, and is looked in on", lookIn, async (world) => {
  const { slack, expect } = world;
  const run = await world.run();
  const { call, request } = await ask(world, run);
  const rests = () => world.logs.filter((line) => line.includes('"rested":true')).length;
  // The first look finds nothing new, and must leave a timer for the next.
  await expect.poll(rests).toBe(2);
  await untilAtRest(world);
  expect(request.buttons).toContain("Allow");

  call.answerInConsole();
  await slack.waitForEdit(request, "Allowed outside Slack");
  await finish(world, run);
  await expect.poll(() => jobs(world)).toEqual([]);
  expect(timesShown(world, "wants to run")).toBe(1);
});

scenario(
  "a reply or a click on a run that has expired is told so",
  { timing: { lingerMs: 0 } },
  async (world) => {
    const { agents, ana, redis, expect } = world;
    const run = await world.run();
    const { request } = await ask(world, run);
    await untilAtRest(world);
    const lapsed = (await lifetimes(world)).filter(({ ms }) => ms > 0 && ms < 31 * DAY_MS);
    run.session.backdate(31 * DAY_MS);
    // A running process keeps its own mark alive.
    await redis.del(lapsed.map(({ key }) => key).filter((key) => !key.includes(":witness:")));

    await ana.say("are you there?", { thread: run.card });
    await ana.waitForPrivate(/not sent.*This run has expired.*30 days/);
    await ana.click(request, "Allow");
    await ana.waitForPrivate(/^This run has expired/);
    expect(sentTo(run)).toEqual([PROMPT]);

    await ana.mention("start over", { thread: run.card });
    const session = await agents.nextSession("start over");
    await ana.say("and quickly", { thread: run.card });
    await session.nextMessage();
    expect(sentTo({ session })).toEqual([PROMPT, REPLY]);
  },
);

scenario("an approval that was left open in format 1 can still be given", notStarted, async (world) => {
  const { slack, ana, expect } = world;
  const { session, call } = await restore(world, "format-1.json");
  const card = await slack.waitForMessage({ thread: null });
  const request = await slack.waitForMessage({ button: "Allow" });

  await world.start();
  await ana.click(request, "Allow");
  await expect(call.answer).resolves.toMatchObject({ result: "allow" });
  await finish(world, { session, card });
  expect(request.text).toContain("Allowed by @ana");
  expect(card.text).toContain("Done");
  expect(sentTo({ session })).toEqual([PROMPT, DECISION]);
  for (const text of ["tidy the logs", "The logs fill the disk.", "wants to run", "1 tool call"])
    expect(timesShown(world, text), text).toBe(1);
});

scenario("a store in a newer format is refused at start, and left as it is", notStarted, async (world) => {
  const { slack, redis, expect } = world;
  await redis.set("switchboard:version", 3);
  await expect(world.start()).rejects.toThrow(
    /format 3, which is newer than the format 2.*Upgrade Switchboard/,
  );
  expect(await redis.keys("*")).toEqual(["switchboard:version"]);
  expect(await redis.get("switchboard:version")).toBe("3");
  expect(slack.calls).toEqual([]);
});

scenario("start-up warns of a Redis that has no persistence or may evict", notStarted, async (world) => {
  const { redis, logs, expect } = world;
  const warnings = () =>
    logs.map((line) => JSON.parse(line)).flatMap(({ level, msg }) => (level === "warn" ? msg : []));
  await world.start("worker");
  expect(warnings()).toEqual([]);

  await redis.config("SET", "appendonly", "no");
  await redis.config("SET", "maxmemory-policy", "allkeys-lru");
  await world.start("worker");
  expect(warnings()).toEqual([
    expect.stringMatching(/persistence off.*appendonly yes/),
    expect.stringMatching(/may evict.*allkeys-lru.*noeviction/),
  ]);
});

scenario("a record that does not parse stops its own run, and no other", async (world) => {
  const { slack, redis, ana, expect } = world;
  const [broken, other] = [await world.run("first"), await world.run("second")];
  broken.session.asks("bash", { command: "rm a.log" });
  const call = other.session.asks("bash", { command: "rm b.log" });
  const stale = await slack.waitForMessage({ button: "Allow", thread: broken.card });
  const request = await slack.waitForMessage({ button: "Allow", thread: other.card });

  await world.stop();
  await redis.hset(
    key.run(broken.id, "inbox"),
    "x",
    JSON.stringify({ type: "raise", id: "x", at: "secret" }),
  );
  const listed = await runCommand(world, ["runs", "list"]);
  expect(listed.stdout).toMatch(
    new RegExp(`run ${broken.id} cannot be read \\(inbox.at: .*${other.id}`, "s"),
  );
  const { code, stderr } = await runCommand(world, ["runs", "stop", broken.id]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/cannot be read.*A worker stops it[^\n]*\n$/s)]);
  slack.fail("chat.postMessage", "500", { when: ({ text }) => String(text).includes("cannot read") });
  await world.start();

  await slack.waitForMessage({ text: /cannot read what it stored/, thread: broken.card });
  expect(broken.session.accepted("user.interrupt")).toHaveLength(1);
  await ana.click(stale, "Allow");
  await ana.waitForPrivate(/cannot read what it stored/);
  expect(await redis.hexists(key.run(broken.id, "inbox"), "x")).toBe(1);
  expect(world.logs.join("")).not.toContain("secret");

  await ana.click(request, "Allow");
  await expect(call.answer).resolves.toMatchObject({ result: "allow" });
  expect(other.session.accepted("user.interrupt")).toEqual([]);
});
