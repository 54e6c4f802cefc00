import { expect, test } from "vitest";
import { check } from "../../../src/cli/rules/check.js";
import { replay } from "../../../src/cli/rules/replay.js";
import { parseConfig } from "../../../src/config/settings.js";
import { capsOn } from "../../../src/policy/caps.js";
import { sectionKey } from "../../../src/policy/channel.js";
import { ALL_ASK, requestFor } from "../../e2e/approvals/support.js";
import { scenario } from "../../harness/scenario.js";

const AGENTS = "agents: { lead: { id: agent_1, environment: env_1 } }\n";
const config = parseConfig(`${AGENTS}channels:
  "#Inc-*-prod": { created_by: [B1], daily_budget_usd: 5, rules: [{ tool: bash, deny: Not here. }] }
  "inc-*": { created_by: [B1, S1] }
  C1: {}`);
const prod = { channel: "C2", channelName: "inc-7-prod", channelCreator: ["U9", "B1"] };

test.each([
  [{}, "#Inc-*-prod"],
  [{ channel: "C1" }, "C1"],
  [{ channelName: "inc-7" }, "inc-*"],
  [{ channelCreator: ["U1", "S1"] }, "inc-*"],
  [{ channelCreator: ["U1"] }, undefined],
  [{ channelCreator: undefined }, undefined],
  [{ channelName: "not-inc-7" }, undefined],
  [{ channelCreator: undefined, wasListed: true }, "#Inc-*-prod"],
  [{ channelName: "not-inc-7", wasListed: true }, undefined],
])("an id wins, and then the first pattern whose creator made the channel: %j", (differs, key) => {
  expect(sectionKey(config, { ...prod, ...differs })).toBe(key);
});

test("each channel that a pattern holds in has the pattern's cap to itself", () => {
  expect(capsOn(config, prod)).toEqual([
    { spender: { kind: "channel", id: "C2" }, period: "day", cents: 500 },
  ]);
});

test("the rules can be tried and replayed under a pattern", async () => {
  expect(check(config, "bash", "ls", { channel: "#Inc-*-prod" })[0]).toBe("Denied: Not here.");
  expect(check(config, "bash", "ls", { channel: "C2" }).at(-1)).toContain("goes by the defaults");
  const row = {
    action: "decision",
    outcome: "allow",
    agent: "lead",
    channel: "C2",
    tool: "bash",
    input: '{"command":"ls"}',
  };
  const rows = ["kept", "expired"].map((run) => ({ ...row, run }));
  const lines = await replay(config, rows, async (run) => (run === "kept" ? prod : undefined));
  expect(lines.join("\n")).toMatch(/1 call replayed, of which 1 would change.*the run has expired/s);
});

test.each([
  ['"inc-*": {}', "inc-* needs created_by, since anyone can give a channel such a name"],
  ["general: {}", "must be a channel id (C…), not a name"],
  ['"inc-?": { created_by: [U1] }', "only * is special"],
  ['"inc-*": { created_by: [] }', "must name someone"],
  ['"inc-*": { created_by: [members] }', "must be the id of"],
  ["C1: { created_by: [U1] }", "goes only with a name pattern"],
  [
    '"inc-*": { created_by: [U1], schedules: { s: { cron: "@daily", prompt: p } } }',
    "schedules goes only with a channel's id",
  ],
  [
    '"inc-*": { created_by: [U1], triggers: { t: { from: B1, prompt: p } } }',
    "triggers goes only with a channel's id",
  ],
  ['"inc-*": { created_by: [U1], budget_usd: 9, max_budget_usd: 5 }', "above its max_budget_usd"],
])("%s is refused", (entry, problem) => {
  expect(() => parseConfig(`${AGENTS}channels: { ${entry} }`)).toThrow(problem);
});

const incidents = {
  created_by: ["A0PAGER", "S0SRE"],
  approvers: ["U0BOB"],
  budget_usd: 25,
  allow_guests: false,
};

scenario(
  "a pattern holds in the channels that its creators made, and neither a rename nor the loss of its id frees an open run",
  {
    agent: { tools: ALL_ASK },
    config: { defaults: { allow_guests: true }, channels: { "inc-*": incidents, C0OPS: {} } },
  },
  async (world) => {
    const { slack, people, ana, bob, expect } = world;
    slack.addGroup("sre", [people.cat]);
    const gus = slack.as(slack.addPerson("gus", { kind: "guest" }));
    const real = slack.addChannel("inc-1", { creator: slack.addPerson("pager", { kind: "bot" }) });
    const fake = slack.addChannel("inc-2", { creator: people.ana });
    const later = slack.addChannel("triage", { creator: people.cat });

    const { session, card } = await world.run("roll back", { channel: real });
    expect(card.text).toContain("$25");
    expect((await world.run("in a stranger's", { channel: fake })).card.text).toContain("$10");
    for (const verb of ["run look", "list"]) await gus.command(`/agent ${verb}`, { channel: real });
    await expect
      .poll(() => gus.privately().filter(({ text }) => text.includes("Guests cannot")))
      .toHaveLength(2);

    const listed = await world.run("under its id", {
      channel: slack.addChannel("ops", { creator: people.cat }),
    });

    // A restart also empties the cache of names.
    await world.stop();
    const ops = { created_by: ["S0SRE"], rules: [{ tool: "bash", deny: "Not in ops." }] };
    world.configure({ defaults: { allow_guests: true }, channels: { "inc-*": incidents, "op*": ops } });
    [real.name, later.name] = ["resolved-1", "inc-3"];
    await world.start();
    await expect(listed.session.asks("bash", { command: "ls" }).answer).resolves.toMatchObject({
      result: "deny",
    });
    const call = session.asks("bash", { command: "kubectl rollout undo" });
    const request = await requestFor(world, "rollout undo");
    await ana.click(request, "Allow");
    await ana.waitForPrivate("@bob");
    await bob.click(request, "Allow");
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });
    expect((await world.run("after the rename", { channel: real })).card.text).toContain("$10");

    slack.fail(
      "conversations.info",
      { error: "fatal_error" },
      {
        times: 100,
        when: ({ channel }) => channel === "C0INC4",
      },
    );
    await gus.command("/agent list", { channel: slack.addChannel("inc-4", { creator: people.cat }) });
    await gus.waitForPrivate("could not look up");
    expect((await world.run("renamed into it", { channel: later })).card.text).toContain("$25");
  },
);
