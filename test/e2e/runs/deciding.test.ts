import { scenario } from "../../harness/scenario.js";
import { cardFor, notified, rest } from "./support.js";

const confirmations = (session) => session.received.filter(({ type }) => type === "user.tool_confirmation");

scenario("Allow, Deny and Deny with reason each become one confirmation", async (world) => {
  const { slack, ana, expect } = world;
  const { session, card } = await world.run();

  const build = session.asks("bash", { command: "make && make install" });
  const first = await cardFor(world, "make && make install");
  expect(first.threadTs).toBe(card.ts);
  expect(first.text).toBe("Lead wants to run bash · @ana\nmake && make install");
  expect(first.fallback).toContain("Lead wants to run `bash`: make &amp;&amp; make install");
  expect(first.buttons).toEqual(["Allow", "Deny", "Deny with reason"]);
  expect(first.notified).toEqual(["U0ANA"]);
  await slack.waitForEdit(card, "1 waiting for a decision");
  const outOfDate = slack.snapshot(first);
  await ana.click(first, "Allow");
  await build.answer;
  await ana.click(outOfDate, "Allow");
  await ana.waitForPrivate("already settled. ✅ Allowed by @ana");

  const issue = session.asksMcp("github", "create_issue", { title: "Logs are untidy" });
  const second = await cardFor(world, '"title": "Logs are untidy"');
  expect(second.fallback).toMatch(/^Lead wants to run `create_issue` on `github`: .*Logs are untidy/);
  await ana.click(second, "Deny");
  await issue.answer;

  const edit = session.subagent("editor").asks("write", { file_path: "notes.md", content: "all gone" });
  const third = await cardFor(world, "editor wants to run write");
  expect(third.threadTs).toBe(card.ts);
  expect(third.text).toContain("notes.md\n\nall gone");
  await ana.click(third, "Deny with reason");
  await ana.form("all gone");
  await ana.submit({ Reason: "keep <the> notes & add" });
  await edit.answer;

  await slack.waitForEdit(first, "Allowed by @ana");
  await slack.waitForEdit(second, "Denied by @ana");
  await slack.waitForEdit(third, "Denied by @ana: keep <the> notes & add");
  expect([first, second, third].flatMap(({ buttons }) => buttons)).toEqual([]);
  expect(confirmations(session).map((sent) => [sent.tool_use_id, sent.result, sent.deny_message])).toEqual([
    [build.id, "allow", undefined],
    [issue.id, "deny", undefined],
    [edit.id, "deny", "keep <the> notes & add"],
  ]);
});

scenario("a custom tool gets a result or an error, after a confirmation if it asks", async (world) => {
  const { slack, ana, expect } = world;
  const { session } = await world.run();
  async function respond(headline, answers) {
    const request = await cardFor(world, headline, "Respond");
    expect(request.buttons).toEqual(["Respond"]);
    await ana.click(request, "Respond");
    await ana.form(headline);
    await ana.submit(answers);
    return request;
  }

  // The agent's definition declares none of these tools.
  const lookUp = session.callsCustom("owner_of", { table: "orders" });
  const failed = await respond("Lead needs a result for owner_of", {
    Result: "no such table",
    "Send as an error": true,
  });
  await expect(lookUp.result).resolves.toMatchObject({ text: "no such table", is_error: true });
  await slack.waitForEdit(failed, "Answered with an error by @ana: no such table");
  expect(failed.text).toContain('"table": "orders"');

  const page = session.subagent("pager").asksCustom("page_oncall", { team: "payments" });
  const request = await cardFor(world, "pager wants to run page_oncall");
  expect(slack.findMessages({ button: "Respond" })).toEqual([]);
  await ana.click(request, "Allow");
  const answered = await respond("pager needs a result for page_oncall", { Result: "paged <kim> & co" });
  expect((await page.result).is_error).toBeFalsy();
  await slack.waitForEdit(answered, "Answered by @ana");

  const wipe = session.asksCustom("wipe", {});
  const denied = await cardFor(world, "Lead wants to run wipe");
  await ana.click(denied, "Deny");
  await wipe.answer;
  session.says("Nothing was wiped.");
  await slack.waitForMessage("Nothing was wiped.");
  await slack.waitForEdit(denied, "Denied by @ana");
  expect(slack.findMessages("needs a result for wipe")).toEqual([]);
  expect(session.received.slice(1).map(({ type, text, outcome }) => [type, text, outcome])).toEqual([
    ["user.custom_tool_result", "no such table", "accepted"],
    ["user.tool_confirmation", "", "accepted"],
    ["user.custom_tool_result", "paged <kim> & co", "accepted"],
    ["user.tool_confirmation", "", "accepted"],
  ]);
});

const listed = { channels: { C0OPS: { approvers: ["requester", "U0BOB", "U0GUS", "U0OLA"] } } };

scenario("only the requester and listed full members decide", { config: listed }, async (world) => {
  const { slack, bob, cat, expect } = world;
  const gus = slack.as(slack.addPerson("gus", { kind: "guest" }));
  const ola = slack.as(slack.addPerson("ola", { kind: "outsider" }));
  const [here, there] = await Promise.all([
    world.run("by default"),
    world.run("with approvers", { channel: slack.addChannel("ops") }),
  ]);
  here.session.asks("bash", { command: "rm here" });
  const call = there.session.asks("bash", { command: "rm there" });
  const [anas, shared] = [await cardFor(world, "rm here"), await cardFor(world, "rm there")];

  for (const label of ["Allow", "Deny", "Deny with reason"]) await bob.click(anas, label);
  await expect
    .poll(() => bob.privately().map(({ text }) => text))
    .toEqual(Array(3).fill("Only @ana can decide this."));
  expect(bob.currentForm()).toBeUndefined();

  for (const person of [cat, gus, ola]) await person.click(shared, "Allow");
  await cat.waitForPrivate(/^Only @ana, @bob.* can decide this/);
  await gus.waitForPrivate(/^Guests cannot do that here\. Only @ana, @bob/);
  await ola.waitForPrivate(/^People from outside this workspace cannot do that here\. Only @ana, @bob/);

  await bob.click(shared, "Deny");
  await expect(call.answer).resolves.toMatchObject({ result: "deny" });
  await slack.waitForEdit(shared, "Denied by @bob");
  expect(confirmations(there.session)).toHaveLength(1);
  expect(confirmations(here.session)).toEqual([]);
  expect(anas.history).toHaveLength(1);
  await world.ana.click(anas, "Allow");
  await slack.waitForEdit(anas, "Allowed by @ana");
});

const withBob = { config: { defaults: { approvers: ["requester", "U0BOB"] } } };

scenario("of Allow and Deny in one instant, one counts and the other is told", withBob, async (world) => {
  const { slack, ana, bob, expect } = world;
  const { session } = await world.run();
  const call = session.asks("bash", { command: "rm old.log" });
  const request = await cardFor(world, "rm old.log");

  await Promise.all([ana.click(request, "Allow"), bob.click(request, "Deny")]);
  const [winner, loser, verdict] =
    (await call.answer).result === "allow" ? [ana, bob, "Allowed by @ana"] : [bob, ana, "Denied by @bob"];
  expect((await loser.waitForPrivate("already settled")).text).toContain(verdict);
  await slack.waitForEdit(request, verdict);
  session.endsTurn();
  await rest(world);
  expect(winner.privately()).toEqual([]);
  expect(confirmations(session)).toHaveLength(1);
});

scenario("quick clicks on two cards both take effect", { agents: { latencyMs: 100 } }, async (world) => {
  const { slack, ana, expect } = world;
  const { session } = await world.run();
  const one = session.asks("bash", { command: "rm one" }, { idle: "never" });
  const two = session.asks("bash", { command: "rm two" });
  const requests = [await cardFor(world, "rm one"), await cardFor(world, "rm two")].map(slack.snapshot);

  await Promise.all([
    ana.click(requests[0], "Allow", { near: "rm one" }),
    ana.click(requests[1], "Deny", { near: "rm two" }),
  ]);
  await expect(one.answer).resolves.toMatchObject({ result: "allow" });
  await expect(two.answer).resolves.toMatchObject({ result: "deny" });
  await slack.waitForMessage(/rm one\n✅ Allowed by @ana/);
  await slack.waitForMessage(/rm two\n🚫 Denied by @ana/);
  expect(confirmations(session).map(({ outcome }) => outcome)).toEqual(["accepted", "accepted"]);
});

scenario(
  "a call gets one card, though its idle event overtakes it, or it comes on two streams and is listed twice",
  async (world) => {
    const { slack, ana, expect } = world;
    const { session } = await world.run();
    const analyst = session.subagent("analyst");
    await expect.poll(() => analyst.openStreams).toBe(1);
    const repeated = analyst.asks("bash", { command: "psql" });
    session.waits();
    const request = await cardFor(world, "psql");
    const { id, processed_at, ...idle } = session.events.at(-1);
    expect(idle.stop_reason.event_ids).toEqual([repeated.id]);
    session.emit(idle);
    await ana.click(request, "Allow");
    await repeated.answer;
    await slack.waitForEdit(request, "Allowed by @ana");
    expect(notified(world)).toEqual(["U0ANA"]);
    analyst.reports("Done.");

    const tester = session.subagent("tester");
    const overtaken = tester.asks("bash", { command: "npm test" }, { withheld: true });
    session.says("Still here.");
    await slack.waitForMessage("Still here.");
    expect(slack.findMessages({ button: "Allow" })).toEqual([]);
    overtaken.arrives();
    await ana.click(await cardFor(world, "tester wants to run bash"), "Allow");
    expect(await overtaken.answer).toEqual({
      type: "user.tool_confirmation",
      tool_use_id: overtaken.id,
      result: "allow",
    });

    tester.reports("Done.");
    session.endsTurn();
    await rest(world);
    const asked = slack.findMessages().flatMap(({ text }) => text.match(/\w+(?= wants to run)/g) ?? []);
    expect(asked).toEqual(["analyst", "tester"]);
    expect(confirmations(session)).toHaveLength(2);
  },
);

scenario(
  "a call that is settled elsewhere says how, and one that does not say whether it asks gets a card",
  async (world) => {
    const { slack, expect } = world;
    const { session } = await world.run();
    const ways = [
      ["asks", (call) => call.closeByServer(), "Closed by the session before anyone decided"],
      ["asks", (call) => call.answerInConsole("allow"), "Allowed outside Slack"],
      ["asksCustom", (call) => call.answerInConsole("deny"), "Denied outside Slack"],
      ["callsCustom", (call) => call.answerInConsole("42"), "Answered outside Slack"],
    ];
    for (const [index, [make, settle, words]] of ways.entries()) {
      const call = session[make](`tool_${index}`, {});
      const request = await cardFor(world, `tool_${index}`, make === "callsCustom" ? "Respond" : "Allow");
      settle(call);
      await slack.waitForEdit(request, words);
      expect(request.buttons).toEqual([]);
    }
    expect(session.received).toHaveLength(1);

    session.asks("bash", { command: "refused by the server" }, { permission: "deny" });
    const unmarked = session.asks("bash", { command: "unmarked" }, { permission: "absent" });
    await world.ana.click(await cardFor(world, "unmarked"), "Allow");
    await expect(unmarked.answer).resolves.toMatchObject({ result: "allow" });
    await slack.waitForMessage("✗ bash refused by the server denied");
    expect(slack.findMessages(/wants to run.*refused by the server/s)).toEqual([]);
  },
);
