import { scenario } from "../../harness/scenario.js";
import { finish, heardBy } from "../session/support.js";

const quotes = ({ text }) => text.match(/^> .*/gm);

scenario("a monitor's update and a word to a colleague go along with the next message", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card: thread } = await world.run();
  const pager = slack.as(slack.addPerson("pager", { kind: "bot" }));
  await pager.alert(
    { attachments: [{ text: "now 40%", image_url: "https://graphs.test/1.png" }] },
    { thread },
  );
  await ana.say("see above", { thread, broadcast: true });
  expect(quotes(await session.nextMessage())).toEqual([
    "> Pager: now 40%",
    "> (image, not fetched: https://graphs.test/1.png)",
  ]);

  const aside = await ana.say("<@U0BOB> can you roll back?", { thread });
  await ana.waitForPrivate("opens by addressing someone else");
  await ana.say("keep looking", { thread });
  expect(quotes(await session.nextMessage())).toEqual(["> ana: @bob can you roll back?"]);

  // Catching up reads the thread as it stands now, and the aside is still no instruction.
  await world.stop();
  ana.edit(aside, "roll back");
  await ana.say("thanks", { thread });
  await world.start();
  const last = await session.nextMessage();
  expect([last.text.split("\n").at(-1), quotes(last)]).toEqual(["thanks", null]);
  await finish(world, session);
  expect(heardBy(session)).toHaveLength(4);
  expect(aside.reactions).toEqual([]);
  expect(slack.findMessages("from now on mention")).toEqual([]);
});

scenario("company in a subagent's thread is announced there, and its talk is carried", async (world) => {
  const { slack, ana, cat, expect } = world;
  const { session, card } = await world.run();
  const analyst = session.subagent("analyst");
  const thread = await slack.waitForMessage({ text: /^analyst/, thread: null });
  await cat.say("wrong table", { thread });
  await ana.say("true, use orders", { thread });
  await slack.waitForMessage({ text: "from now on mention @switchboard", thread });

  await ana.mention("go on", { thread: card });
  expect(quotes(await session.nextMessage())).toEqual(["> cat: wrong table", "> ana: true, use orders"]);
  await cat.say("better", { thread });
  await ana.mention("and sum up", { thread });
  expect(quotes(await session.nextMessage())).toEqual(["> cat: better"]);

  await ana.mention("stop", { thread });
  await analyst.nextInterrupt();
  expect(session.interrupted).toBe(false);
});

scenario("the word stop is Stop, and never starts a run", async (world) => {
  const { agents, ana, bob, expect } = world;
  await ana.dm("stop");
  await ana.waitForPrivate(/no (open|live) run/);

  const { session, card: thread } = await world.run();
  await bob.mention("stop", { thread });
  await bob.waitForPrivate("can stop this run");
  await ana.mention("stop", { thread: await bob.say("lunch?") });
  await ana.waitForPrivate("nothing to stop");
  expect(session.interrupted).toBe(false);
  await ana.mention("Stop!", { thread });
  await session.nextInterrupt();

  await ana.dm("stop the cron job");
  const direct = await agents.nextSession("stop the cron job");
  await ana.dm("stop");
  await direct.nextInterrupt();
  await finish(world);
  expect(agents.sessions.map((each) => each.received.map(({ type }) => type))).toEqual(
    Array(2).fill(["user.message", "user.interrupt"]),
  );
});

scenario("a refused mention starts once it is edited, and no other edit is heard", async (world) => {
  const { agents, ana, expect } = world;
  const asked = await ana.mention("--agent nobody tidy up");
  await ana.waitForPrivate("There is no agent nobody");
  const talk = await ana.say("oops, worng name", { thread: asked });
  ana.edit(asked, "<@U0SWITCHBOARD> --budget lots tidy up");
  await ana.waitForPrivate("lots is not an amount");
  ana.edit(asked, "<@U0SWITCHBOARD> --budget .20 tidy up");
  const session = await agents.nextSession("tidy up");
  expect(session.params.budget.max_list_cost.amount).toBe("20");

  ana.edit(asked, "<@U0SWITCHBOARD> tidy up twice");
  ana.edit(talk, "oops, wrong name");
  const reply = await ana.say("gently", { thread: asked });
  await expect.poll(() => reply.reactions).toHaveLength(1);
  ana.edit(reply, "roughly");
  await ana.say("that is all", { thread: asked });
  await expect.poll(() => heardBy(session).at(-1)).toContain("that is all");
  await finish(world, session);
  expect(heardBy(session).map((text) => text.split("\n").at(-1))).toEqual([
    "tidy up",
    "gently",
    "that is all",
  ]);
  expect(agents.sessions).toHaveLength(1);
  expect(ana.privately().map(({ text }) => text.includes("did not count"))).toEqual([
    false,
    false,
    true,
    true,
  ]);
});

scenario("what cannot count gets a private word, and no empty message is sent", async (world) => {
  const { slack, agents, ana, expect } = world;
  await slack.as(slack.addPerson("pager", { kind: "bot" })).alert({ text: "<@U0SWITCHBOARD> look" });
  await ana.mention("look", { throughApp: true });
  await ana.waitForPrivate("posted for you by another app");

  const thread = await ana.mention("fix the build --budget 50");
  const session = await agents.nextSession("fix the build --budget 50");
  await ana.waitForPrivate("--budget set nothing");
  await ana.say("--budget 50", { thread });
  await ana.waitForPrivate("--budget counts only when a run starts");
  await ana.mention("", { thread });
  await ana.waitForPrivate("that had no words");

  await ana.command("/agent run --repo unknown");
  await ana.waitForPrivate("no repository unknown");
  expect(ana.currentForm()).toBeUndefined();
  await ana.command(`/agent status run ${session.params.metadata.switchboard_run}`);
  await ana.waitForPrivate(/Working.*fix the build|fix the build.*Working/s);

  await finish(world, session);
  expect(agents.sessions.flatMap(heardBy)).toHaveLength(1);
  expect(slack.log.filter(({ onlyFor }) => onlyFor)).toHaveLength(6);
});

scenario("a reply or a file finds a card that is not yet recorded, and no copy of one", async (world) => {
  const { slack, ana, expect } = world;
  const { session } = await world.run();
  const posting = slack.hold("chat.postMessage", "after");
  session.subagent("analyst");
  await posting.reached;
  const thread = slack.messages(slack.general).at(-1);
  const copy = await slack.as(slack.addPerson("pager", { kind: "bot" })).alert({ text: "lunch?" });
  copy.metadata = thread.metadata;
  await ana.say("the menu", { thread: copy, files: [{ name: "menu.txt", content: "x" }] });
  await ana.say("see this", { thread, files: [{ name: "db.log", content: "x" }] });
  await ana.say("look at the replica", { thread });
  posting.release();
  expect((await session.nextMessage()).text).toMatch(/subagent analyst.*see this.*db\.log/s);
  expect((await session.nextMessage()).text).toMatch(/subagent analyst.*look at the replica/s);
});
