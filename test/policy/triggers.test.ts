import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/settings.js";

const lead = { id: "agent_1", environment: "env_1" };
const pages = { from: "B1", prompt: "Triage." };
const load = (trigger = {}, channel = {}, top = {}) =>
  parseConfig(
    JSON.stringify({
      agents: { lead },
      channels: { C1: { approvers: ["U1"], triggers: { pages: { ...pages, ...trigger } }, ...channel } },
      ...top,
    }),
  );

const onlyRequester = { tool: "bash", approvers: ["requester"] };

test.each([
  [{}, { approvers: undefined }, {}, "nobody could decide their calls"],
  [{}, { rules: [onlyRequester] }, {}, "nobody could allow the calls under channels.C1.rules[0]"],
  [{}, {}, { defaults: { rules: [{ approvals: 2 }] } }, "under defaults.rules[0]"],
  [{}, { rules: [{ tool: "bash", read_only: true }, onlyRequester] }, {}, "under channels.C1.rules[1]"],
  [{}, {}, { defaults: { triggers: { pages } } }, "defaults.triggers is not a setting"],
  [{}, {}, { agents: { lead, other: lead } }, "needs an agent"],
  [{ from: "Alertmanager" }, {}, {}, "must be a bot id"],
  [{ from: "A0F7XDUAZ" }, {}, {}, "Use the bot id (B…) of your own: `switchboard ids A0F7XDUAZ`"],
  [{ from: ["B1", "A0F7YS25R"] }, {}, {}, "anyone who adds one could start runs"],
  [{ from: undefined }, {}, {}, "needs either from or reaction"],
  [{ from: undefined, reaction: "🤖" }, {}, {}, "must be an emoji's name"],
  [{ from: undefined, reaction: "eyes", cooldown: "1m" }, {}, {}, "cooldown goes only with from"],
  [{ from: undefined, reaction: "eyes", group_by: "host" }, {}, {}, "group_by goes only with from"],
  [{ cooldown: "3d" }, {}, {}, "must be at most 24h"],
  [{ budget_usd: 500 }, {}, {}, "above the channel's max_budget_usd (100)"],
  [{ repos: ["shop"] }, {}, {}, "not among lead's repositories"],
])("%j in %j with %j is refused", (trigger, channel, top, problem) => {
  expect(() => load(trigger, channel, top)).toThrow(problem);
});

test("a reaction needs no approvers, and a default rule that a channel's hides needs none either", () => {
  expect(() => load({ from: undefined, reaction: "eyes" }, { approvers: undefined })).not.toThrow();
  expect(() =>
    load({}, { rules: [{ tool: "bash" }] }, { defaults: { rules: [onlyRequester] } }),
  ).not.toThrow();
});
