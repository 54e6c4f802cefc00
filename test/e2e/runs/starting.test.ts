import { scenario } from "../../harness/scenario.js";
import { notified, overBoth, rest } from "./support.js";

const withVault = { lead: (agents) => ({ vaults: [agents.addVault().id] }), start: false };

/** Offers a second agent, `critic`, beside `lead`, and starts the app. */
async function startWithCritic(world, config = {}) {
  const critic = world.agents.addAgent({ name: "Critic" });
  world.configure({
    agents: { critic: { id: critic.id, environment: world.environment.id } },
    defaults: { agent: "lead" },
    ...config,
  });
  await world.start();
  return critic;
}

const budgetOf = (session) => session.params.budget.max_list_cost.amount;

scenario(
  "a command posts the card, creates a session and sends the prompt, however a phone types it",
  withVault,
  async (world) => {
    const { slack, agents, expect } = world;
    const thrifty = slack.addChannel("thrifty");
    const critic = await startWithCritic(world, { channels: { [thrifty.id]: { budget_usd: 2.5 } } });

    const { session, card } = await world.run("tidy the logs");
    expect(session.state.agent.id).toBe(world.lead.id);
    expect(session.params.environment_id).toBe(world.environment.id);
    expect(session.params.vault_ids).toEqual([expect.stringMatching(/^vlt_/)]);
    expect(budgetOf(session)).toBe("1000");
    await slack.waitForEdit(
      card,
      /^Lead · ⏳ Working\ntidy the logs\nstarted by ana · budget \$10 · Console/,
    );
    expect(card.buttons).toEqual(["Stop"]);
    expect(card.links).toEqual([
      { label: "Console ↗", url: `https://platform.claude.com/workspaces/default/sessions/${session.id}` },
    ]);

    const other = await world.run("find the flaws", { flags: "--agent critic", channel: thrifty });
    expect(other.session.state.agent.id).toBe(critic.id);
    expect(other.session.params.vault_ids ?? []).toEqual([]);
    expect(budgetOf(other.session)).toBe("250");

    session.spends(84);
    for (const each of agents.sessions) each.endsTurn();
    await rest(world);
    expect(card.text).toMatch(/✅ Done.*\$0\.84 of \$10/s);
    expect(card.buttons).toEqual(["Transcript"]);
    expect(other.card.text).toMatch(/^Critic.*\$0 of \$2\.50/s);
    expect(agents.sessions.map(({ received }) => received.length)).toEqual([1, 1]);
    expect(slack.findMessages()).toEqual([card, other.card]);
    expect(notified(world)).toEqual([]);
    expect(world.ana.privately()).toEqual([]);

    const prompt = [
      "Why does “a < b && c > d” fail — see https://ci.example.com/job?id=1&tab=log, or example.com?",
      "  it’s run with --agent lead, prints &amp; and mails ops@example.com",
      "",
      "```",
      "\tx  =  *y*",
      "```",
    ].join("\n");
    await world.ana.command(`/agent Run —Agent “Critic” —budget ‘$12.50’ ${prompt}`);
    const typed = await agents.nextSession("Why does");
    expect([typed.state.agent.id, budgetOf(typed)]).toEqual([critic.id, "1250"]);
    expect(typed.accepted("user.message")[0].content.at(-1)).toEqual({ type: "text", text: prompt });
  },
);

overBoth("a bare /agent run opens a form for the agent, prompt and budget", withVault, async (world) => {
  const { slack, agents, ana, expect } = world;
  const critic = await startWithCritic(world);
  const ops = slack.addChannel("ops");

  await ana.command("/agent run", { channel: ops });
  expect((await ana.form()).text).toMatch(/^Prompt\nAgent\nBudget in dollars\nRubric\n.*\nAttempts/);
  const answers = { Agent: "critic", Prompt: "is a < b && “c”?\n  --budget 1", "Budget in dollars": "lots" };
  expect((await ana.submit(answers)).errors).toEqual({
    "Budget in dollars": expect.stringContaining("is not an amount"),
  });
  expect((await ana.submit({ ...answers, "Budget in dollars": "3" })).errors).toEqual({});
  expect(ana.currentForm()).toBeUndefined();

  const session = await agents.nextSession();
  expect(session.state.agent.id).toBe(critic.id);
  expect(budgetOf(session)).toBe("300");
  expect(session.accepted("user.message")[0].content.at(-1).text).toBe(answers.Prompt);
  await slack.waitForMessage({ text: answers.Prompt, channel: ops, thread: null });

  await ana.command("/agent run");
  await ana.form();
  await ana.submit({ Prompt: "as it comes" });
  const plain = await agents.nextSession("as it comes");
  expect([plain.state.agent.id, budgetOf(plain)]).toEqual([world.lead.id, "1000"]);
  expect(agents.sessions).toHaveLength(2);
});

overBoth("help and mistakes are answered privately, and start nothing", async (world) => {
  const { slack, agents, ana, expect } = world;
  const help = /\/agent run why.*reply in its thread/s;
  const prompt = "tidy <all> the logs & “more”";
  const answers = [
    ["/agent", help],
    ["/agent Help", help],
    [`/agent run --agent nobody ${prompt}`, "There is no agent nobody here. Choose with --agent: lead."],
    [
      `/agent run —agnet lead ${prompt}`,
      "There is no --agnet flag. Use --runbook, --agent, --budget, --repo, --rubric or --attempts",
    ],
    [`/agent run --budget lots ${prompt}`, "lots is not an amount. Give dollars"],
    [`/agent run --budget 5000 ${prompt}`, "The most that a run may have here is $100."],
    [`/agent ${prompt}`, "There is no tidy command. Shall I give your words to the agent?"],
  ];
  for (const [index, [typed, sentence]] of answers.entries()) {
    await ana.command(typed);
    await expect.poll(() => ana.privately().length).toBe(index + 1);
    const { text } = ana.privately()[index];
    expect(text).toMatch(sentence);
    if (sentence !== help) expect(text).toContain(prompt);
  }

  const { card } = await world.run("the only one");
  expect(agents.sessions).toHaveLength(1);
  expect(slack.findMessages()).toEqual([card]);
});

scenario("the bot joins a public channel, and elsewhere asks to be invited", async (world) => {
  const { slack, agents, ana, bob, expect } = world;
  const secret = slack.addChannel("secret", { kind: "private", bot: false });
  const locked = slack.addChannel("locked", { bot: false });
  const open = slack.addChannel("open", { bot: false });

  await ana.command("/agent run tidy the secret logs", { channel: secret });
  await ana.waitForPrivate(/cannot post.*\/invite and @switchboard.*tidy the secret logs/s);

  slack.fail(
    "conversations.join",
    { error: "restricted_action" },
    { when: (to) => to.channel === locked.id },
  );
  await bob.command("/agent run tidy the locked logs", { channel: locked });
  await bob.waitForPrivate(/cannot post in #locked.*\/invite and @switchboard.*tidy the locked logs/s);

  const { card } = await world.run("tidy the open logs", { channel: open });
  expect(open.members).toContain(slack.bot.id);
  expect(slack.findMessages()).toEqual([card]);

  slack.addTo(secret, slack.bot);
  await world.run("now that you are invited", { channel: secret });
  expect(agents.sessions).toHaveLength(2);
});

scenario("a refusal by the API is a sentence with the fix, and the prompt back", async (world) => {
  const { slack, agents, ana, expect } = world;
  async function refused(prompt, sentence) {
    const channel = slack.addChannel(prompt);
    await ana.command(`/agent run ${prompt}`, { channel });
    expect((await ana.waitForPrivate(`Here is your text:\n${prompt}`)).text).toMatch(sentence);
    return slack.waitForMessage({ text: sentence, channel });
  }

  agents.faults.next("events.send", 413);
  await ana.command("/agent run a very large prompt");
  await ana.waitForPrivate(/not sent.*too large.*Send less.*a very large prompt/s);
  await slack.waitForMessage({ text: "Not started", channel: slack.general, thread: null });

  agents.faults.next("sessions.create", { status: 403, message: "wrong workspace" });
  const card = await refused("forbidden", /did not start.*wrong workspace.*check the key's workspace/);
  expect(card.text).toContain("Not started");
  expect(card.buttons).toEqual([]);

  agents.faults.next("sessions.create", { status: 404, message: "no such vault" });
  await refused("missing", /did not start.*no such vault.*check the ids in the config/);

  agents.archive(world.environment.id);
  await refused("archived", /did not start\. Anthropic refused it \(.*archived.*\).*switchboard doctor/);

  await rest(world);
  agents.settings.apiKey = "sk-ant-rotated";
  await refused("bad key", /does not accept the API key\. Ask the operator to check ANTHROPIC_API_KEY/);

  await rest(world);
  expect(agents.sessions).toHaveLength(1);
  expect(ana.privately()).toHaveLength(5);
});
