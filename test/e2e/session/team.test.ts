import { scenario } from "../../harness/scenario.js";
import { finish, heardBy } from "./support.js";

const withBob = { config: { defaults: { approvers: ["requester", "U0BOB"] } } };
const TOLD = "from now on mention @switchboard";
const TAKEN = [{ name: "eyes", users: ["U0SWITCHBOARD"] }];

scenario(
  "plain replies are followed until others join in; then it takes a mention",
  withBob,
  async (world) => {
    const { slack, ana, bob, cat, expect } = world;
    const { session, card: thread } = await world.run();
    const alone = await ana.say("only last week's", { thread });
    expect((await session.nextMessage()).text).toMatch(
      /^\[.{19} UTC\] ana writes in Slack:\s+only last week's$/,
    );

    const skipped = [
      await cat.say("is this the cron box?", { thread }),
      await ana.say("yes it is", { thread }),
      await bob.say("see this", { thread, files: [{ name: "crontab", content: "@daily" }] }),
    ];
    const notice = await slack.waitForMessage({ text: TOLD, thread });
    const joined = await bob.mention("keep the audit log", { thread });
    const { text } = await session.nextMessage();
    expect(text).toMatch(/> cat: is this the cron box\?\s+.*\n> ana: yes it is\s+.*\n> bob: see this/);
    expect(text).toMatch(
      /End of the quoted thread\.\s+\[.{19} UTC\] bob writes in Slack:\s+keep the audit log/,
    );
    expect(text).not.toMatch(/last week's|from now on/);
    expect(session.mountedFiles.map(({ filename }) => filename)).toEqual(["crontab"]);

    await cat.say("good point", { thread });
    await ana.mention("go ahead", { thread });
    expect((await session.nextMessage()).text.match(/^> .*/gm)).toEqual(["> cat: good point"]);

    await finish(world, session);
    expect(heardBy(session)).toHaveLength(4);
    expect(slack.findMessages(TOLD)).toEqual([notice]);
    expect([alone.reactions, joined.reactions]).toEqual([TAKEN, TAKEN]);
    expect(skipped.flatMap(({ reactions }) => reactions)).toEqual([]);
  },
);

scenario("the reaction comes only once the agent has the message, and holds nothing up", async (world) => {
  const { slack, agents, ana, cat, expect } = world;
  const sending = agents.faults.hold("events.send", "before");
  const thread = await ana.mention("tidy the logs");
  await sending.reached;
  expect(thread.reactions).toEqual([]);
  sending.release();
  const session = await agents.nextSession();
  await expect.poll(() => thread.reactions).toEqual(TAKEN);

  const tried = await cat.mention("delete it all", { thread });
  await cat.waitForPrivate("Only @ana can steer this run");
  slack.fail(
    "reactions.add",
    { error: "missing_scope" },
    { times: Infinity, when: ({ timestamp }) => timestamp !== tried.ts },
  );
  const unmarked = [await ana.say("and the cache", { thread }), await ana.say("and the queue", { thread })];
  await expect.poll(() => heardBy(session)).toHaveLength(3);
  await finish(world, session);
  expect(heardBy(session)).toHaveLength(3);
  expect(cat.privately()).toHaveLength(1);
  expect([tried, ...unmarked].flatMap(({ reactions }) => reactions)).toEqual([]);
});

scenario("an approver takes over from a requester who has left the channel", withBob, async (world) => {
  const { slack, bob, cat, people, expect } = world;
  const { session, card: thread } = await world.run();
  slack.removeFrom(slack.general, people.ana);
  await cat.mention("take over", { thread });
  await cat.waitForPrivate("Only @bob can take over this run");

  await bob.mention("take over", { thread });
  await slack.waitForMessage({ text: "bob has taken over this run from ana", thread });
  await slack.waitForEdit(thread, "taken over by bob");
  await bob.say("carry on", { thread });
  expect((await session.nextMessage()).text).toMatch(/bob writes in Slack:\s+carry on$/);
  session.asks("bash", { command: "rm old.log" });
  expect((await slack.waitForMessage({ button: "Allow", thread })).notified).toEqual(["U0BOB"]);
  expect(heardBy(session)).toHaveLength(2);
});

scenario(
  "a run can be taken over only once its requester is seen to have gone, and its open call goes with it",
  { config: { admins: ["U0BOB"] } },
  async (world) => {
    const { slack, bob, people, expect } = world;
    const { id, session, card: thread } = await world.run();
    const call = session.asks("bash", { command: "rm old.log" });
    const request = await slack.waitForMessage({ button: "Allow", thread });
    const channel = slack.addChannel("war-room", { kind: "private", members: [people.cat] });
    const hidden = await world.run("find the leak", { by: people.cat, channel });
    await bob.command("/agent takeover");
    await bob.waitForPrivate("@ana is still in this channel");

    // A restart, because what Slack said of ana is remembered for a minute.
    await world.stop();
    slack.deactivate(people.ana);
    slack.removeFrom(channel, slack.bot);
    await world.start();
    await bob.command(`/agent takeover ${id}`);
    await bob.waitForPrivate(`You have taken over run ${id}`);
    await bob.click(request, "Allow");
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });
    await bob.command(`/agent takeover ${hidden.id}`);
    await bob.waitForPrivate("I cannot tell who has left it");
  },
);

const admins = { config: { admins: ["U0BOB", "U0CAT"] } };

scenario("of two people who take over at once, one does", admins, async (world) => {
  const { slack, bob, cat, people, expect } = world;
  const { id } = await world.run();
  slack.removeFrom(slack.general, people.ana);
  await Promise.all([bob, cat].map((each) => each.command(`/agent takeover ${id}`)));
  const told = () => [bob, cat].flatMap((each) => each.privately().map(({ text }) => text));
  await expect.poll(told).toHaveLength(2);
  expect(told().filter((text) => text.includes("You have taken over"))).toHaveLength(1);
});
