import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runCommand } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";

/** All that an operator's shell needs besides Redis and the API key. */
const withoutSlack = { env: { SLACK_BOT_TOKEN: undefined, SLACK_APP_TOKEN: undefined } };

scenario("the operator finds a run and stops that one alone", { timing: { costMs: 300 } }, async (world) => {
  const { slack, people, expect } = world;
  const channel = slack.addChannel("ops");
  const [runaway, other] = await Promise.all([
    world.run("delete the old logs"),
    world.run("count the orders", { by: people.bob, channel, flags: "--budget 25" }),
  ]);
  runaway.session.spends(84);
  runaway.session.uses("bash", { command: "sleep 999" });
  other.session.asks("bash", { command: "psql" });
  await slack.waitForEdit(runaway.card, "$0.84 of $10");
  await slack.waitForEdit(other.card, "1 waiting for a decision");

  const { stdout } = await runCommand(world, ["runs", "list"], withoutSlack);
  const [heading, ...rows] = stdout
    .trim()
    .split("\n")
    .map((line) => line.split(/ {2,}/));
  const today = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d$/);
  expect(heading).toEqual(
    "RUN,STATUS,AGENT,CHANNEL,REQUESTER,COST,STARTED (UTC),SESSION,WAITS FOR".split(","),
  );
  expect(rows).toHaveLength(2);
  expect(rows).toEqual(
    expect.arrayContaining([
      [
        runaway.id,
        "working",
        "lead",
        "C0GENERAL",
        "U0ANA",
        "at least $0.84 of $10",
        today,
        runaway.session.id,
      ],
      [other.id, "waiting", "lead", "C0OPS", "U0BOB", "$0 of $25", today, other.session.id],
    ]),
  );

  const [bare, mistyped] = await Promise.all([
    runCommand(world, ["runs", "stop"]),
    runCommand(world, ["runs", "stop", "0123456789"]),
  ]);
  expect(bare).toEqual({ code: 1, stdout: "", stderr: "Give either a run's id or --all.\n" });
  expect(mistyped).toMatchObject({ code: 1, stderr: expect.stringMatching(/no run 0123456789.*runs list/) });
  expect(runaway.session.accepted("user.interrupt")).toEqual([]);

  const stopped = await runCommand(world, ["runs", "stop", runaway.id], withoutSlack);
  expect(stopped).toEqual({ code: 0, stdout: `${runaway.id} stopped\n`, stderr: "" });
  expect(runaway.session.interrupted).toBe(true);
  await slack.waitForMessage({ text: "Stopped by the operator", thread: runaway.card });

  await world.run("runs still start", { channel });
  expect(other.session.accepted("user.interrupt")).toEqual([]);
});

scenario("all stops with Slack down and a bad config, and nothing starts until a resume", async (world) => {
  const { slack, agents, ana, expect } = world;
  const [plain, swarm] = await Promise.all([
    world.run("tidy the logs"),
    world.run("migrate every service", { channel: slack.addChannel("ops") }),
  ]);
  const call = plain.session.asks("bash", { command: "rm old.log" });
  swarm.session.workflow("migration").agent("migrator").uses("bash", { command: "migrate" });
  const request = await slack.waitForMessage({ button: "Allow", thread: plain.card });
  await slack.waitForMessage({ text: "migration", thread: swarm.card });

  slack.chaos(() => "500");
  slack.sockets.drop();
  writeFileSync(join(world.folder, "switchboard.yml"), "defaults: { aprovers: [U0BOB] }");
  const { code, stdout, stderr } = await runCommand(world, ["runs", "stop", "--all"], withoutSlack);
  expect(code).toBe(0);
  expect(stderr).toMatch(/^\S*switchboard\.yml cannot be used.*`follow`.*not stopped\.\n$/);
  expect(stdout).toContain(`${plain.id} stopped\n`);
  expect(stdout).toContain(
    `${swarm.id} stopped\n  could not end workflow "migration" of ${swarm.session.id}`,
  );
  expect(stdout.match(/could not end/g)).toHaveLength(1);
  expect(stdout).toContain("2 live runs in all. New runs are refused until `switchboard runs resume`.");
  expect(call.stage).toBe("closed");
  expect(swarm.session.accepted("user.interrupt")).not.toEqual([]);
  expect((await swarm.session.nextMessage()).text).toMatch(/End every open workflow run \(migration\)/);

  slack.chaos(undefined);
  await slack.waitForSockets(1);
  await slack.waitForMessage({ text: "Stopped by the operator", thread: plain.card });
  await slack.waitForEdit(request, ({ buttons }) => buttons.length === 0);
  await ana.command("/agent run one more thing");
  await ana.waitForPrivate(/operator has stopped all runs.*one more thing/s);
  await ana.say("carry on regardless", { thread: plain.card });
  await ana.waitForPrivate({ text: /operator has stopped all runs/, thread: plain.card });

  for (const words of [["audit"], ["usage"], ["transcript", plain.id], ["runs", "resume"]])
    expect(await runCommand(world, words, withoutSlack), words[0]).toMatchObject({ code: 0 });
  await ana.say("now go on", { thread: plain.card });
  expect((await plain.session.nextMessage()).text).toContain("now go on");
  await world.run("a fresh start");
  expect(agents.sessions).toHaveLength(3);
});

scenario("with no worker, the command interrupts sessions itself and names one it cannot", async (world) => {
  const { slack, agents, ana, expect } = world;
  const [reachable, refused] = await Promise.all([
    world.run("tidy the logs"),
    world.run("count the orders", { channel: slack.addChannel("ops") }),
  ]);
  await world.stop();
  await world.start("slack");
  await ana.command("/agent run not begun yet");
  agents.faults.next("events.send", 403, { when: ({ sessionId }) => sessionId === refused.session.id });

  const { code, stdout } = await runCommand(world, ["runs", "stop", "--all"], withoutSlack);
  expect(code).toBe(1);
  expect(stdout).toContain(`${reachable.id} stopped\n`);
  expect(stdout).toContain(`${refused.id} could NOT be stopped`);
  expect(stdout).toMatch(/^\w+ will not start$/m);
  expect([reachable.session.interrupted, refused.session.interrupted]).toEqual([true, false]);

  // The stops were recorded, so the next worker carries out what is left of them.
  await world.start("worker");
  await refused.session.nextInterrupt();
  await expect.poll(world.isAtRest).toBe(true);
  expect(agents.sessions).toHaveLength(2);
});

scenario(
  "from the wrong folder, stopping everything does not claim success",
  { start: false },
  async (world) => {
    const result = await runCommand(world, ["runs", "stop", "--all"], { env: { REDIS_URL: undefined } });
    world
      .expect(result)
      .toMatchObject({ code: 1, stdout: world.expect.stringContaining("New runs are NOT refused") });
    world.expect(result.stderr).toMatch(/no Switchboard data in .*REDIS_URL/);
    world.expect(existsSync(join(world.folder, ".switchboard"))).toBe(false);
  },
);
