import { ALL_ASK } from "../../e2e/approvals/support.js";
import { scenario } from "../../harness/scenario.js";
import { BUDGET, cardOf, posted, spentToday, startInCi } from "./support.js";

const ATTACHING = { agent: { tools: ALL_ASK }, config: { admins: ["U0ANA"] } };

scenario(
  "an attached session shows its latest answer and what is open, and goes on as a run",
  ATTACHING,
  async (world) => {
    const { slack, ana, expect } = world;
    const session = startInCi(world, "migrate the orders", { metadata: {}, budget: BUDGET });
    session.says("An old answer.");
    session.uses("read", { file_path: "old.sql" }, "contents");
    session.subagent("old helper").reports("An old report.");
    session.writesOutput("old.csv", "1", { lagMs: 0 });
    session.spends(200);
    session.endsTurn();
    session.messageInConsole("go on");
    session.says("The latest answer.");
    const helper = session.subagent("busy helper");
    const call = helper.asks("bash", { command: "psql" });

    await ana.command(`/agent attach https://platform.claude.com/workspaces/default/sessions/${session.id}`);
    const card = await cardOf(world, "migrate the orders");
    const request = await slack.waitForMessage({ button: "Allow", thread: card });
    expect(card.text).toMatch(/attached by ana.*\$2 of \$5/s);
    await world.stop();
    await world.start();
    await ana.click(request, "Allow");
    await call.answer;
    call.finish("done");
    helper.reports("A new report.");
    session.spends(25);
    session.writesOutput("new.csv", "2", { lagMs: 0 });
    session.endsTurn();

    await slack.waitForMessage("A new report.");
    await slack.waitForMessage(({ files }) => files.length > 0);
    await slack.waitForEdit(card, "$2.25 of $5");
    expect(posted(world, "The latest answer.").filter((each) => each !== card)).toHaveLength(1);
    expect(slack.transcript()).not.toMatch(/An old|old\.sql|old\.csv|old helper · /);
    expect(await spentToday(world)).toBe(25);
    expect(session.state.metadata).toMatchObject({ switchboard_installation: expect.stringMatching(/^B/) });
  },
);

scenario(
  "a session that is attached at its budget can be raised, steered and stopped",
  ATTACHING,
  async (world) => {
    const { slack, ana, expect } = world;
    const session = startInCi(world, "count the orders", { budget: BUDGET });
    session.spends(500);
    session.setBudgetInConsole(600);
    session.spends(100);

    await ana.command(`/agent attach ${session.id}`);
    const card = await cardOf(world, "count the orders");
    await ana.click(await slack.waitForMessage({ text: "budget of $6", thread: card }), "Raise budget");
    await ana.form();
    await ana.submit({ budget: "8" });
    await slack.waitForEdit(card, "$6 of $8");
    await ana.say("only today's", { thread: card });
    expect((await session.nextMessage()).text).toContain("only today's");
    await ana.click(card, "Stop");

    await slack.waitForMessage({ text: "Stopped by ana", thread: card });
    expect(session.interrupted).toBe(true);
    expect(posted(world, /budget of \$5/)).toEqual([]);
    expect(await spentToday(world)).toBe(0);
  },
);

scenario("attach is no way into another run, channel, vault or sandbox", ATTACHING, async (world) => {
  const { slack, agents, ana, bob, expect } = world;
  const elsewhere = slack.addChannel("ops");
  const plain = startInCi(world, "a plain one", { metadata: {} });
  const ended = startInCi(world, "an ended one");
  ended.terminate();
  const environment_id = agents.addEnvironment().id;
  const resources = [{ type: "github_repository", url: "https://github.com/acme/payroll" }];
  const refused = {
    "already a run": (
      await world.run("in private", { channel: slack.dmWith(world.people.bob), by: world.people.bob })
    ).session.id,
    "names another channel": startInCi(world, "x", { metadata: { slack_channel: elsewhere.id } }).id,
    "holds the vault": startInCi(world, "x", { vault_ids: [agents.addVault().id] }).id,
    "holds the memory store": startInCi(world, "x", {
      resources: [{ type: "memory_store", memory_store_id: agents.addMemoryStore().id }],
    }).id,
    "may not run in this channel": startInCi(world, "x", { agent: agents.addAgent().id }).id,
    [`environment .?${environment_id}.*slack_channel`]: startInCi(world, "x", {
      metadata: {},
      environment_id,
    }).id,
    "holds a repository that its agent does not have": startInCi(world, "x", { metadata: {}, resources }).id,
    "has ended": ended.id,
    "There is no session": "sesn_01Missing",
    "session id or Console link": "tomorrow",
  };
  for (const [sentence, typed] of Object.entries(refused)) {
    await ana.command(`/agent attach ${typed}`);
    await ana.waitForPrivate(new RegExp(sentence));
  }
  await bob.command(`/agent attach ${plain.id}`);
  await bob.waitForPrivate("can attach a session here");
  expect(posted(world, /./).filter(({ channel }) => channel === slack.general.id)).toEqual([]);

  await Promise.all([
    ana.command(`/agent attach ${plain.id}`),
    ana.command(`/agent attach ${plain.id}`, { channel: elsewhere }),
  ]);
  await cardOf(world, "a plain one");
  await expect
    .poll(() => ana.privately().filter(({ text }) => /already a run|Attached/.test(text)))
    .toHaveLength(3);
  expect(await world.redis.keys("switchboard:session:*")).toHaveLength(1);

  await ana.command(
    `/agent attach ${startInCi(world, "for this channel", { environment_id, resources }).id}`,
  );
  await cardOf(world, "for this channel");
});
