import { scenario } from "../../harness/scenario.js";
import {
  ALL_ASK,
  ASK,
  audited,
  auditRows,
  confirmations,
  requestFor,
  ruled,
  runThatAsks,
} from "./support.js";

const twoOfSre = { tool: "bash", approvers: ["S0SRE"], self_approval: false, approvals: 2 };
const github = { type: "url", name: "github", url: "https://mcp.example.test/github" };

scenario("two approvals take two people, neither of them the requester", ruled([twoOfSre]), async (world) => {
  const { slack, ana, bob, cat, people, expect } = world;
  slack.addGroup("sre", Object.values(people));
  const { session, call, request } = await runThatAsks(world, "make deploy");
  expect(request.text).toContain("Needs 2 approvals from @sre (not the requester)");
  expect(request.buttons).toEqual(["Allow", "Deny", "Deny with reason"]);

  await ana.click(request, "Allow");
  await ana.waitForPrivate("You cannot approve this in your own run");
  await Promise.all([bob.click(request, "Allow"), bob.click(request, "Allow")]);
  await bob.waitForPrivate("one person counts once");
  await slack.waitForEdit(request, "Approved by @bob · still needs 1 approval from @sre");

  // A vote is kept in Redis, not in the process that took it.
  await world.stop();
  await world.start();
  expect(confirmations(session)).toEqual([]);
  await cat.click(request, "Allow");
  await slack.waitForEdit(request, "Allowed by @bob, @cat");
  await call.answer;
  expect(confirmations(session)).toEqual([[call.id, "allow"]]);
});

scenario(
  "one Deny outweighs a vote, and one vote is enough once its rule has been eased",
  ruled([twoOfSre]),
  async (world) => {
    const { slack, ana, bob, cat, people, lead, environment, expect } = world;
    slack.addGroup("sre", Object.values(people));
    const { session, call: denied, request: first } = await runThatAsks(world, "make clean");
    const stale = slack.snapshot(first);
    await bob.click(stale, "Allow");
    await ana.click(stale, "Deny");
    await cat.click(stale, "Allow");
    await cat.waitForPrivate(/already settled.*Denied by @ana/);
    await denied.answer;
    await slack.waitForEdit(first, "Denied by @ana");

    const eased = session.asks("bash", { command: "make deploy" });
    const second = await requestFor(world, "make deploy");
    await bob.click(second, "Allow");
    await slack.waitForEdit(second, "Approved by @bob");
    await world.stop();
    const rules = [{ ...twoOfSre, approvals: 1 }];
    world.configure({ agents: { lead: { id: lead.id, environment: environment.id, rules } } });
    await world.start();
    await eased.answer;
    await slack.waitForEdit(second, /Allowed by @bob(?!,)/);
    expect(slack.findMessages("now asked to decide")).toEqual([]);
    expect(confirmations(session)).toEqual([
      [denied.id, "deny"],
      [eased.id, "allow"],
    ]);
  },
);

scenario(
  "the agent's rule and the channel's must both be met",
  ruled([{ tool: "bash", approvers: ["U0BOB"] }], {
    channels: { C0GENERAL: { rules: [{ tool: "ba*", approvers: ["U0CAT"] }] } },
  }),
  async (world) => {
    const { slack, bob, cat, expect } = world;
    const { session, call, request } = await runThatAsks(world, "make deploy");
    expect(request.text).toContain("Needs 1 approval from @bob, and 1 approval from @cat");
    await bob.click(request, "Allow");
    await slack.waitForEdit(request, "Approved by @bob · still needs 1 approval from @cat");
    expect(confirmations(session)).toEqual([]);
    await cat.click(request, "Allow");
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });
  },
);

scenario(
  "rules match on tool, server and calling agent, and may deny or allow outright",
  {
    agent: (agents) => ({
      tools: [...ALL_ASK, { type: "mcp_toolset", mcp_server_name: "github" }],
      mcp_servers: [github],
      multiagent: { type: "coordinator", agents: [agents.addAgent({ name: "dba", tools: ALL_ASK }).id] },
    }),
    lead: {
      rules: [
        { server: "github", tool: "get_*", allow: true },
        { server: "git*", tool: "delete_*", deny: "Nothing is deleted from Slack." },
        { agent: "dba", tool: "bash", approvers: ["U0BOB"] },
      ],
    },
  },
  async (world) => {
    const { slack, ana, bob, expect } = world;
    const { session, card } = await world.run();

    const read = session.asksMcp("github", "get_issue", { query: "checkout" });
    await expect(read.answer).resolves.toMatchObject({ result: "allow" });
    read.finish("one issue");
    const removal = session.asksMcp("github", "delete_repo", { query: "shop" });
    await expect(removal.answer).resolves.toMatchObject({
      result: "deny",
      deny_message: "Nothing is deleted from Slack.",
    });
    const denied = await slack.waitForMessage("Denied by a rule: Nothing is deleted from Slack.");
    expect([denied.buttons, denied.notified]).toEqual([[], []]);

    const dba = session.subagent("dba").asks("bash", { command: "vacuum orders" });
    const own = session.asks("bash", { command: "make docs" });
    const elsewhere = session.asksMcp("jira", "get_ticket", { query: "OPS-1" });
    await ana.click(await requestFor(world, "vacuum orders"), "Allow", { near: "vacuum orders" });
    await ana.waitForPrivate("Only @bob can decide this");
    await bob.click(await requestFor(world, "vacuum orders"), "Allow", { near: "vacuum orders" });
    await ana.click(await requestFor(world, "make docs"), "Allow", { near: "make docs" });
    await ana.click(await requestFor(world, "OPS-1"), "Deny", { near: "OPS-1" });
    await Promise.all([dba.answer, own.answer, elsewhere.answer]);

    const activity = await slack.waitForMessage({ text: /get_issue.*allowed by a rule/, thread: card });
    expect(slack.findMessages("get_issue")).toEqual([activity]);
    expect(activity.text).toMatch(/^Activity/);
    expect(await auditRows(world, "decision")).toMatchObject([
      { tool: "get_issue", server: "github", rule: "agents.lead.rules[0]", outcome: "allow (rule)" },
      { tool: "delete_repo", rule: "agents.lead.rules[1]", outcome: "deny (rule)" },
      { caller: "dba", rule: "agents.lead.rules[2]", who: "U0BOB", outcome: "allow" },
      { caller: "Lead", rule: "default", who: "U0ANA", outcome: "allow" },
      { server: "jira", rule: "default", who: "U0ANA", outcome: "deny" },
    ]);
  },
);

scenario("a run starts only if every tool that its rules restrict asks", { start: false }, async (world) => {
  const { slack, agents, ana, expect } = world;
  const unasked = [{ type: "agent_toolset_20260401" as const }];
  const bash = (config: object) => [{ ...unasked[0], configs: [{ name: "bash", ...config }] }];
  const intern = agents.addAgent({ name: "Intern", tools: unasked });
  const trusting = { permission_policy: { type: "always_allow" } };
  const definitions = {
    hasty: { tools: unasked },
    boss: { tools: ALL_ASK, multiagent: { type: "coordinator", agents: [intern.id] } },
    inventor: { tools: ALL_ASK, multiagent: { type: "multiagent_20261001" } },
    merger: {
      mcp_servers: [github],
      tools: [{ type: "mcp_toolset", mcp_server_name: "github", default_config: trusting }],
    },
    asking: { tools: bash(ASK) },
    disabled: { tools: bash({ enabled: false }) },
  };
  const entries = Object.entries(definitions).map(([name, definition]) => [
    name,
    { id: agents.addAgent({ name, ...(definition as object) }).id, environment: world.environment.id },
  ]);
  const rules = [twoOfSre, { server: "github", tool: "merge_*", approvers: ["U0BOB"] }];
  world.configure({ agents: Object.fromEntries(entries), defaults: { rules } });
  await world.start();

  const refusals = {
    hasty: /hasty can run bash without asking.*always_ask.*or disable it/,
    boss: /Intern can run bash without asking.*always_ask/,
    inventor: /inventor can define inline agents.*inline_agents.*disabled/,
    merger: /merger can run merge_\* of the MCP server github without asking.*always_ask/,
  };
  await Promise.all([
    ...Object.entries(refusals).map(async ([name, text]) => {
      const channel = slack.addChannel(name);
      await ana.command(`/agent run --agent ${name} ship it`, { channel });
      expect((await slack.waitForMessage({ text, channel })).text).toContain("did not start");
    }),
    ...["asking", "disabled"].map((name) =>
      world.run(`go, ${name}`, { channel: slack.addChannel(name), flags: `--agent ${name}` }),
    ),
  ]);
  expect(agents.sessions.map(({ state }) => state.agent.name).sort()).toEqual(["asking", "disabled"]);
  expect(await audited(world, "refusal")).toHaveLength(4);
});

scenario(
  "on a custom tool, a rule applies at Respond",
  ruled([
    { tool: "refund", approvers: ["U0BOB"] },
    { tool: "wire", approvers: ["U0BOB", "U0CAT"], approvals: 2 },
    { tool: "erase", deny: "Ask the data team." },
  ]),
  async (world) => {
    const { slack, ana, bob, cat, expect } = world;
    const { session } = await world.run();
    const refund = session.callsCustom("refund", { order: 17 });
    const wire = session.callsCustom("wire", { dollars: 900 });
    const erase = session.callsCustom("erase", { customer: 4 });
    await expect(erase.result).resolves.toMatchObject({
      is_error: true,
      text: expect.stringContaining("Ask the data team."),
    });

    const request = await requestFor(world, "needs a result for refund", "Respond");
    await ana.click(request, "Respond");
    await ana.waitForPrivate("Only @bob can decide this");
    expect(ana.currentForm()).toBeUndefined();
    await bob.click(request, "Respond");
    await bob.form();
    await bob.submit({ Result: "refunded" });
    await expect(refund.result).resolves.toMatchObject({ text: "refunded" });

    // One answer cannot stand for two approvals, so those come first.
    const gate = await requestFor(world, "wants to run wire");
    await bob.click(gate, "Allow");
    await slack.waitForEdit(gate, "Approved by @bob");
    expect(slack.findMessages("needs a result for wire")).toEqual([]);
    await cat.click(gate, "Allow");
    await cat.click(await requestFor(world, "needs a result for wire", "Respond"), "Respond");
    await cat.form();
    await cat.submit({ Result: "sent" });
    await expect(wire.result).resolves.toMatchObject({ text: "sent" });
    expect(confirmations(session)).toEqual([]);
  },
);
