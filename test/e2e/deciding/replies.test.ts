import { scenario } from "../../harness/scenario.js";
import { requestFor, runThatAsks } from "../approvals/support.js";
import { finish, heardBy } from "../session/support.js";

const withBob = { config: { defaults: { approvers: ["requester", "U0BOB"] } } };
const ASK_HUMAN = {
  type: "custom",
  name: "ask_human",
  description: "Asks.",
  input_schema: { type: "object" },
};
const DENY = "Deny and send this";

scenario(
  "a button sends the replies that its card showed, once, though others have written",
  withBob,
  async (world) => {
    const { slack, ana, bob, expect } = world;
    const { session, card: thread, call, request } = await runThatAsks(world, "psql primary");
    await bob.say("the primary is hot", { thread });
    await slack.waitForMessage({ text: "Others have joined", thread });
    await ana.mention("not that one", { thread });
    await ana.mention("use the replica", { thread });
    const seen = structuredClone({ ...(await slack.waitForEdit(request, "2 replies from ana")) });
    await ana.mention("then vacuum", { thread });
    await slack.waitForEdit(request, "3 replies from ana");

    await bob.click(seen, DENY);
    await bob.waitForPrivate("Only the author of the held reply");
    await ana.click(seen, DENY);
    await expect(call.answer).resolves.toMatchObject({ deny_message: "not that one\nuse the replica" });
    await slack.waitForEdit(request, "Denied by @ana: not that one");
    await expect.poll(() => heardBy(session).at(-1)).toContain("then vacuum");
    expect(heardBy(session).join()).not.toMatch(/not that one|use the replica/);
    expect(heardBy(session).join()).toContain("the primary is hot");
  },
);

scenario("a reply answers the only open question, and is offered as a tool's result", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card: thread } = await world.run();
  const question = session.callsCustom("ask_human", { question: "Which region?" });
  await requestFor(world, "Which region?", "Respond");
  await ana.say("eu-west", { thread });
  await expect(question.result).resolves.toMatchObject({ text: "eu-west" });

  const tool = session.callsCustom("read_gauge", { name: "pressure" });
  const request = await requestFor(world, "pressure", "Respond");
  await ana.say("42 bar", { thread });
  await ana.click(await slack.waitForEdit(request, "42 bar"), "Send as the result");
  await expect(tool.result).resolves.toMatchObject({ text: "42 bar" });
  expect(session.accepted("user.custom_tool_result").some((result) => result.is_error)).toBe(false);
  await finish(world, session);
  expect(heardBy(session)).toHaveLength(1);
});

scenario(
  "a released card's button sends the one reply that it quoted, or nothing",
  withBob,
  async (world) => {
    const { slack, ana, bob, expect } = world;
    const { id, session, card: thread, call, request } = await runThatAsks(world, "psql primary");
    await ana.say("first", { thread });
    await bob.mention("second", { thread });
    await slack.waitForEdit(request, "1 more will follow");
    // It quoted the newest reply, and named it alone.
    const inbox = (await world.redis.hvals(`switchboard:run:${id}:inbox`)).map((json) => JSON.parse(json));
    const override = { value: `${id}|confirm-${call.id}|${inbox.find(({ text }) => text === "second").id}` };

    await ana.click(request, DENY, { override });
    await ana.waitForPrivate("Only the author of the held reply");
    await bob.click(request, DENY, { override });
    await expect(call.answer).resolves.toMatchObject({ deny_message: "second" });
    expect((await session.nextMessage()).text).toContain("first");
    await finish(world, session);
    expect(session.received.slice(1).map(({ type }) => type)).toEqual([
      "user.tool_confirmation",
      "user.message",
    ]);
  },
);

const onlyBobAnswers = {
  lead: { rules: [{ tool: "ask_human", approvers: ["U0BOB"] }] },
  agent: { tools: [ASK_HUMAN] },
};

scenario(
  "a reply from someone who may not answer the question is only held",
  onlyBobAnswers,
  async (world) => {
    const { session, card: thread } = await world.run();
    session.callsCustom("ask_human", { question: "Which region?" });
    await requestFor(world, "Which region?", "Respond");
    await world.ana.say("eu-west", { thread });
    await world.ana.waitForPrivate("Your reply is held");
    world.expect(session.accepted("user.custom_tool_result")).toEqual([]);
  },
);
