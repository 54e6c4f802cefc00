import { scenario } from "../../harness/scenario.js";
import { cardFor, rest } from "./support.js";

const HELD = "Your reply is held";
const sent = (session) => session.received.slice(1).map(({ type, outcome }) => `${type} ${outcome}`);

scenario("replies reach the agent as typed and in order, during a turn or after it", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card } = await world.run();

  const typed = ["only if a < b && c, see https://example.com/?a=1&b=2", "and “keep” —all of today’s"];
  await ana.say("this is not for the agent");
  for (const text of typed) await ana.say(text, { thread: card });
  for (const text of typed) expect((await session.nextMessage()).content.at(-1).text).toBe(text);
  session.endsTurn();
  await rest(world);

  await ana.say("one more thing", { thread: card });
  expect((await session.nextMessage()).text).toMatch(/^\[.{19} UTC\] ana writes in Slack:\s+one more thing$/);
  session.says("Done that too.");
  await slack.waitForMessage({ text: "Done that too.", thread: card });
  expect(sent(session)).toEqual(Array(3).fill("user.message accepted"));
  expect(ana.privately()).toEqual([]);
});

scenario("a reply is held while the coordinator waits on a call, and sent after it", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card } = await world.run();
  session.asks("bash", { command: "psql primary" });
  const request = await cardFor(world, "psql primary");

  await ana.say("then vacuum", { thread: card });
  expect((await ana.waitForPrivate(HELD)).threadTs).toBe(card.ts);
  await slack.waitForEdit(request, "A reply from ana is held: “then vacuum”");
  await ana.say("and reindex", { thread: card });
  await slack.waitForEdit(request, "2 replies from ana are held: “then vacuum\nand reindex”");
  expect(sent(session)).toEqual([]);

  await ana.click(request, "Allow");
  expect((await session.nextMessage()).text).toContain("then vacuum");
  expect((await session.nextMessage()).text).toContain("and reindex");
  await slack.waitForEdit(request, "Allowed by @ana");
  expect(request.text).not.toContain("held");
  expect(sent(session)).toEqual([
    "user.tool_confirmation accepted",
    "user.message accepted",
    "user.message accepted",
  ]);

  // This one is on its way when the call opens, so it is the API that refuses it.
  const told = ana.privately().length;
  const sending = world.agents.faults.hold("events.send", "before");
  await ana.say("then analyse", { thread: card });
  await sending.reached;
  session.asks("bash", { command: "psql replica" });
  sending.release();
  await expect.poll(() => ana.privately()[told]?.text).toContain(HELD);
  await ana.click(await cardFor(world, "A reply from ana is held"), "Allow");
  expect((await session.nextMessage()).text).toContain("then analyse");
  expect(sent(session).slice(3)).toEqual([
    "user.message refused",
    "user.tool_confirmation accepted",
    "user.message accepted",
  ]);
  expect(ana.privately()).toHaveLength(told + 1);
});

scenario("a reply in a subagent's thread goes to the coordinator, marked", async (world) => {
  const { slack, agents, ana, expect } = world;
  const { session } = await world.run();
  session.subagent("analyst");
  const second = session.subagent("analyst");
  const own = await slack.waitForMessage({ text: /^analyst #2/, thread: null });

  await ana.say("look at the replica", { thread: own });
  const { text } = await session.nextMessage();
  expect(text).toContain(`about your subagent analyst #2 (thread ${second.threadId})`);
  expect(text).toContain("look at the replica");

  // The API does not say whether a session takes a message while only a subagent waits.
  agents.settings.messagesWhileChildWaits = "refuse";
  const call = second.asks("bash", { command: "psql primary" });
  const request = await cardFor(world, "psql primary");
  await ana.say("no, the replica", { thread: own });
  expect((await ana.waitForPrivate(HELD)).threadTs).toBe(own.ts);
  await slack.waitForEdit(request, { button: "Deny and send this" });
  await ana.click(request, "Deny and send this");
  await expect(call.answer).resolves.toMatchObject({ result: "deny", deny_message: "no, the replica" });
  await ana.say("go on", { thread: own });
  expect((await session.nextMessage()).text).toMatch(/analyst #2.*go on/s);
});

scenario("Stop interrupts the session, and no held reply restarts it", async (world) => {
  const { slack, ana, bob, expect } = world;
  const { session, card } = await world.run();
  const analyst = session.subagent("analyst");
  session.consults();
  session.asks("bash", { command: "psql primary" });
  await cardFor(world, "psql primary");
  await ana.say("then vacuum", { thread: card });
  await ana.waitForPrivate(HELD);

  await bob.click(card, "Stop");
  await bob.waitForPrivate("Only @ana can stop this run.");
  await ana.click(card, "Stop");
  await ana.waitForPrivate(/The run was stopped, so your message was not sent.*then vacuum/s);
  await slack.waitForMessage({ text: "Stopped by ana. 1 held message went back unsent.", thread: card });
  await rest(world);

  expect(sent(session)).toEqual(["user.interrupt accepted"]);
  expect([session.interrupted, analyst.interrupted]).toEqual([true, true]);
  expect(card.text).toMatch(/^Lead · ⏹️ Stopped.*analyst {2}⏹️ stopped/s);
  expect(slack.findMessages({ thread: card }).flatMap(({ buttons }) => buttons)).toEqual(["Details"]);
  expect(card.buttons).toEqual(["Transcript"]);
  expect(slack.findMessages("The consultation was stopped")).toHaveLength(1);

  await ana.say("go on after all", { thread: card });
  expect((await session.nextMessage()).text).toContain("go on after all");
  session.endsTurn();
  await slack.waitForEdit(card, "✅ Done");
});

scenario("Stop on a subagent's card stops that thread alone, and tells the coordinator", async (world) => {
  const { slack, ana, bob, expect } = world;
  const { session, card } = await world.run();
  const [slow, other] = [session.subagent("slow"), session.subagent("other")];
  session.waits();
  const own = await slack.waitForMessage({ text: /^slow/, button: "Stop", thread: null });

  await bob.click(own, "Stop");
  await bob.waitForPrivate("Only @ana can stop this run.");
  await ana.click(own, "Stop");
  expect((await session.nextMessage()).text).toMatch(/ana stopped your subagent slow.*will send no report/);
  await slack.waitForEdit(own, "⏹️ stopped");
  await slack.waitForMessage({ text: "ana stopped slow.", thread: card });

  expect(own.buttons).not.toContain("Stop");
  expect(session.accepted("user.interrupt")).toMatchObject([{ session_thread_id: slow.threadId }]);
  expect([slow, other, session].map(({ interrupted }) => interrupted)).toEqual([true, false, false]);
  await slack.waitForEdit(card, /^Lead · ⏳ Working.*other {2}⏳ working.*slow {2}⏹️ stopped/s);
});
