import { join } from "node:path";
import { Redis } from "ioredis";
import { withServices } from "../../../src/app/services.js";
import { loadSettings } from "../../../src/config/settings.js";
import { listSuspects, provesLoss } from "../../../src/features/recovery/lost.js";
import { rebuild } from "../../../src/features/recovery/rebuild.js";
import { readUsage } from "../../../src/features/usage/store.js";
import { readEra } from "../../../src/store/era.js";
import { confirmations, requestFor, runThatAsks } from "../../e2e/approvals/support.js";
import { runCommand } from "../../harness/process.js";
import { startRedis } from "../../harness/redis.js";
import { scenario } from "../../harness/scenario.js";
import { startInCi } from "../follow/support.js";
import { metricsOf, snapshotOf, stageOfLoss, timesShown, WATCHED, whileDown } from "./support.js";

scenario(
  "after a flush, `recover` gives back the runs, their requests and their cost",
  WATCHED,
  async (world) => {
    const { slack, agents, redis, ana, expect } = world;
    const mention = await ana.mention("write the report");
    const finished = await agents.nextSession("write the report");
    finished.spends(120);
    finished.writesOutput("report.txt", "all is well");
    finished.says("It is written.");
    finished.endsTurn();
    await expect.poll(() => slack.log.filter(({ files }) => files.length > 0)).toHaveLength(1);
    await ana.say("and a summary", { thread: mention });
    await finished.nextMessage();
    finished.says("Summed up.");
    finished.endsTurn();
    await slack.waitForMessage({ text: /Done.*Summed up/s, thread: mention });
    const { id, session, call, request, card } = await runThatAsks(world, "make deploy");
    const forged = startInCi(world, "not ours", {
      metadata: { ...session.params.metadata, switchboard_run: "0123456789" },
    });
    await slack.waitForMessage({ text: "Activity", thread: card });
    // Any app can give a message our metadata, and so must not hide the card with one.
    const copy = await world.ana.say("a copy");
    Object.assign(copy, { metadata: card.metadata });
    const inChannel = () => slack.findMessages({ channel: slack.general }).filter(({ onlyFor }) => !onlyFor);
    const before = inChannel().length;

    await redis.flushall();
    await slack.waitForMessage(/Redis lost all.*until the operator runs/s);
    expect(await metricsOf(world.app)).toContain("awaiting_recovery 1");
    await ana.click(request, "Allow");
    await ana.waitForPrivate("It will work again once the operator has run");
    await world.cat.command(`/agent attach ${session.id}`);
    await world.cat.waitForPrivate("It will work again once the operator has run");
    const plan = await runCommand(world, ["recover"]);
    expect(plan.stdout).toMatch(/Redis lacks 3 runs.*Schedules made in Slack.*Nothing has been changed/s);
    expect(await redis.zcard("switchboard:recent")).toBe(0);

    const done = await runCommand(world, ["recover", "--yes"]);
    expect(done).toMatchObject({ code: 0, stdout: expect.stringContaining("2 runs rebuilt.") });
    expect(done.stdout).toContain(`${id} is rebuilt, and waits for a person`);
    expect(done.stdout).toContain(`${forged.id} is left alone`);
    await expect.poll(() => redis.zcard("switchboard:waiting")).toBe(1);
    await ana.click(request, "Allow");
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });
    await slack.waitForEdit(request, "Allowed by @ana");
    expect(inChannel()).toHaveLength(before);

    expect((await runCommand(world, ["recover", "--yes"])).stdout).toContain("0 runs rebuilt.");
    expect(await stageOfLoss(world)()).toBe("over");
    await ana.say("one more thing", { thread: mention });
    expect((await finished.nextMessage()).text).toContain("one more thing");
    expect(finished.accepted("user.message")).toHaveLength(3);
    expect(slack.log.filter(({ files }) => files.length > 0)).toHaveLength(1);
    const booked = (await readUsage(redis)).reduce((sum, { used }) => sum + used.costCents, 0);
    expect(booked).toBe(
      [finished, session].reduce((sum, { state }) => sum + Number(state.usage.list_cost?.amount), 0),
    );
  },
);

scenario("the kill switch needs no run in the store, and no store", WATCHED, async (world) => {
  const { agents, redis, expect } = world;
  const [first, second] = [await world.run("one"), await world.run("two")];
  await world.stop();
  await redis.flushall();
  const { switchboard_run, slack_channel } = second.session.params.metadata ?? {};
  const released = startInCi(world, "of the first release", { metadata: { switchboard_run, slack_channel } });
  const staging = startInCi(world, "staging's", {
    metadata: { ...first.session.params.metadata, switchboard_installation: "B0STAGING" },
  });

  const emptied = await runCommand(world, ["runs", "stop", "--all"]);
  expect(emptied).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("3 sessions that Redis has no run for"),
  });
  expect(agents.sessions.filter(({ interrupted }) => !interrupted)).toEqual([staging]);

  first.session.messageInConsole("go on");
  released.messageInConsole("go on");
  const unknown = startInCi(world, "whose?", { metadata: { switchboard_run: "0123456789", slack_channel } });
  await world.redisServer.kill();
  const away = await runCommand(world, ["runs", "stop", "--all"]);
  expect(away).toMatchObject({ code: 1, stderr: expect.stringContaining("Cannot connect to Redis") });
  expect(away.stdout).toMatch(
    new RegExp(`${unknown.id} is running and may be ours[^]*New runs are NOT refused`),
  );
  expect(agents.sessions.map((each) => each.accepted("user.interrupt").length)).toEqual([2, 1, 2, 0, 0]);
});

const ALERTING = {
  ...WATCHED,
  config: {
    channels: {
      C0GENERAL: { approvers: ["U0BOB"], triggers: { pages: { from: "B0PAGER", prompt: "Triage." } } },
    },
  },
};

scenario("a halt outlasts a loss, and no alert is triaged twice", ALERTING, async (world) => {
  const { slack, agents, redis, ana, expect } = world;
  const pager = slack.as(slack.addPerson("pager", { kind: "bot" }));
  const goBack = await snapshotOf(world);
  const names = ["Disk", "Memory"];
  for (const name of names) await pager.alert({ attachments: [{ title: `[FIRING:1] ${name}` }] });
  for (const name of names) await agents.nextSession(name);
  await runCommand(world, ["runs", "stop", "--all"]);

  await goBack();
  await expect.poll(stageOfLoss(world)).toBe("over");
  await ana.command("/agent run anything");
  await ana.waitForPrivate("stopped all runs");

  // With no process left to remember the halt, nothing starts unasked until the operator has looked.
  await whileDown(world, () => redis.flushall());
  await expect.poll(stageOfLoss(world)).toBe("held");
  await pager.alert({ attachments: [{ title: "[FIRING:1] Network" }] });
  await slack.waitForMessage("Until the operator runs");
  expect((await runCommand(world, ["recover", "--yes"])).stdout).toContain("A halt may have been lost");
  await pager.alert({ attachments: [{ title: "[FIRING:1] Queue" }] });
  await agents.nextSession("Queue");
  expect(names.map((name) => agents.sessions.filter(({ prompt }) => prompt.includes(name)).length)).toEqual([
    1, 1,
  ]);
});

scenario("a finished run that is continued in the Console has its request posted", WATCHED, async (world) => {
  const { slack, ana, expect } = world;
  const { session, card } = await world.run();
  session.endsTurn();
  await slack.waitForEdit(card, "Done");
  await expect.poll(world.isAtRest).toBe(true);

  session.messageInConsole("and deploy it");
  const call = session.asks("bash", { command: "make deploy" });

  await ana.click(await requestFor(world, "make deploy"), "Allow");
  await call.answer;
  expect(confirmations(session)).toEqual([[call.id, "allow"]]);
  await expect.poll(() => timesShown(world, "and deploy it")).toBe(1);
});

scenario("a backup that is restored is known for one, though no session tells of it", async (world) => {
  const { folder, env, expect } = world;
  expect((await runCommand(world, ["backup", join(folder, "dump.rdb")])).code).toBe(0);
  await whileDown(world, async () => {});
  expect(await stageOfLoss(world)()).toBeUndefined();
  await world.stop();

  const restored = await startRedis("--dir", folder, "--appendonly", "no");
  const redis = new Redis(restored.url);
  world.onClose(() =>
    world
      .stop()
      .then(() => redis.disconnect())
      .then(restored.close),
  );
  env.REDIS_URL = restored.url;
  await world.start();

  expect((await readEra(redis))?.loss).toMatchObject({ isHaltKnown: false });
});

scenario(
  "a session that cannot be read raises the alarm only until a recovery has tried it",
  async (world) => {
    const { slack, agents, redis, folder, env, expect } = world;
    const { session, card } = await world.run();
    session.endsTurn();
    await slack.waitForEdit(card, "Done");
    await world.stop();
    await redis.flushall();
    agents.faults.sessionFields = { vault_ids: "many" };
    await withServices(loadSettings({ cwd: folder, env }), async (services) => {
      const suspects = await listSuspects(services, 0);
      const isAlarm = () => provesLoss(services, suspects, new AbortController().signal);
      expect(await isAlarm()).toBe(true);
      const outcomes = await rebuild(services, suspects, { who: "operator", loss: () => Promise.reject() });
      expect([outcomes, await isAlarm()]).toMatchObject([[{ kind: "unreadable" }], false]);
    });
  },
);
