import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/settings.js";
import { grant } from "../../src/policy/allowances.js";
import { type Choice, decide, decideAlone } from "../../src/policy/decide.js";
import { calledOn, type Person } from "../../src/policy/people.js";
import { audienceOf, stillNeeded, termsOf } from "../../src/policy/terms.js";
import type { CallRecord } from "../../src/run/calls/call.js";
import type { Run } from "../../src/run/run.js";

const config = parseConfig(`
agents: { lead: { id: agent_1, environment: env_1 } }
defaults: { approvers: [requester, UBOB], rules: [{ tool: read, allow: true }] }`);
const ana: Person = { id: "UANA", name: "ana", standing: "member", groups: [] };
const allowances = [
  grant({ id: "1", caller: "Lead", tool: "edit" }, [{ piece: { kind: "call" }, rules: [] }], "UANA"),
];
const runOf = (agent: string, requester?: string) =>
  ({ agent, channel: "C1", requester, allowances }) as unknown as Run;
const call = (tool: string, step = "confirm") =>
  ({
    tool,
    step,
    caller: "Lead",
    preview: {},
    stage: { kind: "open" },
    votes: [],
    openedAt: 0,
  }) as unknown as CallRecord;

test.each(["read", "edit"])("no rule or allowance passes %s once the agent is gone", (tool) => {
  expect(decideAlone(config, runOf("lead", "UANA"), call(tool), 1)).toBeDefined();
  expect(decideAlone(config, runOf("old", "UANA"), call(tool), 1)).toBeUndefined();
});

test.each<[string, Choice, string | undefined]>([
  ["confirm", { result: "allow", from: "card" }, "agent-gone"],
  ["gate", { result: "allow", from: "full-input" }, "agent-gone"],
  ["respond", { result: "answer", text: "yes" }, "agent-gone"],
  ["respond", { result: "error", text: "no" }, "agent-gone"],
  ["confirm", { result: "deny" }, undefined],
])("with the agent gone, %s and %j meets the objection %s", (step, choice, objection) => {
  const objectionIn = (agent: string) =>
    decide(config, runOf(agent, "UANA"), call("bash", step), ana, choice, 1).objection;
  expect(objectionIn("lead")).toBeUndefined();
  expect(objectionIn("old")).toBe(objection);
});

test("in a run without a requester, `requester` names nobody", () => {
  const run = runOf("lead");
  const terms = termsOf(config, run, call("bash"));
  expect(decide(config, run, call("bash"), ana, { result: "deny" }, 1).objection).toBe("not-approver");
  expect(stillNeeded(terms, [], run)).toMatchObject([{ approvers: ["UBOB"] }]);
  expect(audienceOf(terms, [], run, undefined)).toEqual(["UBOB"]);
  expect(calledOn(["requester", "UBOB"], undefined)).toEqual(["UBOB"]);
});
