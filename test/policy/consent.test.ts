import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/settings.js";
import { type Choice, decide, decideAlone } from "../../src/policy/decide.js";
import { audienceOf, needsOwnApproval, termsOf } from "../../src/policy/terms.js";
import { type CallRecord, decisionOf } from "../../src/run/calls/call.js";
import { aCall, aRun } from "../run/records.js";

// It has no `connections`: consent rests on the run, so a process with an older config asks for it too.
const config = parseConfig(`
agents:
  lead:
    id: agent_1
    environment: env_1
    rules:
      - { tool: merge, approvers: [requester, U0BOB], self_approval: false }
      - { tool: deploy, approvers: [U0BOB] }
      - { tool: read, allow: true }
defaults: { approvers: [requester, U0BOB] }`);
const run = aRun({ actingAs: { user: "U0ANA", vault: "vlt_1", servers: ["github"] } });
const person = (id: string) => ({ id, name: id, standing: "member" as const, groups: [] });
const ALLOW: Choice = { result: "allow", from: "card" };
const press = (record: CallRecord, id: string, choice: Choice = ALLOW) =>
  decide(config, run, record, person(id), choice, 1);

test("consent is no approval where the rule does not let the requester approve", () => {
  const { change } = press(aCall({ tool: "merge" }), "U0ANA");
  const consented = change.calls?.[0] as CallRecord;
  expect([decisionOf(consented), change.audit?.[0]?.outcome]).toEqual([undefined, "consent (card)"]);
  expect(decisionOf(press(consented, "U0BOB").change.calls?.[0])?.by).toEqual(["U0ANA", "U0BOB"]);
});

test("both the approvers and the person are told, and the person can deny what they may not approve", () => {
  const record = aCall({ tool: "deploy" });
  expect(audienceOf(termsOf(config, run, record), [], run, person("U0ANA"))).toEqual(["U0BOB", "U0ANA"]);
  expect(press(record, "U0ANA", { result: "deny" }).objection).toBeUndefined();
});

test("anyone listed can deny, but only the person's reason goes to the agent", () => {
  const record = aCall({ tool: "deploy" });
  const withReason: Choice = { result: "deny", text: "Delete the branch instead." };
  expect(["U0ANA", "U0BOB"].map((id) => press(record, id, withReason).objection)).toEqual([
    undefined,
    "no-words",
  ]);
  expect(press(record, "U0BOB", { result: "deny" }).objection).toBeUndefined();
  expect(decide(config, aRun(), record, person("U0BOB"), withReason, 1).objection).toBeUndefined();
});

test("only the person's own allowance is granted or used", () => {
  const record = aCall({ tool: "edit" });
  const always: Choice = { result: "allow", from: "allowance" };
  expect(press(record, "U0BOB", always).objection).toBe("not-alone");
  const allowances = press(record, "U0ANA", always).change.run?.allowances ?? [];
  expect(decideAlone(config, { ...run, allowances }, record, 1)).toBeDefined();
  const bobs = allowances.map((each) => ({ ...each, by: "U0BOB" }));
  expect(decideAlone(config, { ...run, allowances: bobs }, record, 1)).toBeUndefined();
});

test("a rule that allows asks nobody", () => {
  expect(decisionOf(decideAlone(config, run, aCall({ tool: "read" }), 1)?.calls?.[0])?.via).toBe("rule");
});

test("only the person answers a question, and a ruled custom tool is put to them first", () => {
  const question = aCall({ step: "respond", tool: "ask_human" });
  const objections = ["U0ANA", "U0BOB"].map((id) => press(question, id, { result: "answer" }).objection);
  expect(objections).toEqual([undefined, "not-approver"]);
  const { ruling } = termsOf(config, run, aCall({ step: "respond", tool: "deploy" }));
  expect([run, aRun()].map((each) => needsOwnApproval(ruling, false, each))).toEqual([true, false]);
});

test("a question that comes under a rule after it was asked is sent back, unless consent came first", () => {
  const [asked, approved] = [true, undefined].map((unapproved) =>
    aCall({ step: "respond", tool: "deploy", unapproved }),
  );
  expect(press(asked, "U0BOB", { result: "answer" }).objection).toBeDefined();
  expect(decisionOf(decideAlone(config, run, asked, 1)?.calls?.[0])).toMatchObject({
    result: "deny",
    text: expect.stringContaining("Call it again"),
  });
  expect(press(approved, "U0BOB", { result: "answer" }).objection).toBeUndefined();
  expect(decideAlone(config, run, approved, 1)).toBeUndefined();
});
