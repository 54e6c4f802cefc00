import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/settings.js";
import { allowanceFor, grant, hasItsRules } from "../../src/policy/allowances.js";
import { ruleLists, rulerFor } from "../../src/policy/rules.js";
import type { Allowance } from "../../src/run/run.js";
import { oldRunSchema } from "../../src/store/migration/format-1.js";
import { aRun } from "../run/records.js";

const BUILDS = `{ tool: bash, commands: [make, "npm test"], allowance: true }`;
const PUSHES = `{ tool: bash, commands: ["git push"], allowance: true }`;
const READS = "{ tool: bash, commands: [grep], allow: true }";
const REST = "{ tool: bash, allowance: true }";
const RULES = [BUILDS, PUSHES, READS, REST];
const call = { id: "confirm-1", caller: "Lead", tool: "bash" };

const SETTING = { agent: "lead", channel: "C1" };

const configWith = (rules: string[]) =>
  parseConfig(`agents: { lead: { id: agent_1, environment: env_1, rules: [${rules}] } }`);
const partsOf = (command: string, rules: string[]) =>
  rulerFor(configWith(rules), SETTING)({ ...call, input: { command } }).parts;
const grantedOn = (command: string) => grant(call, partsOf(command, RULES), "U1");
const covers = (allowance: Allowance, command: string, rules = RULES) =>
  !!allowanceFor([allowance], call, partsOf(command, rules));

test("an allowance covers only the rules that it was granted under", () => {
  const builds = grantedOn("make");
  expect(builds.only).toEqual(["make", "npm test"]);
  expect(covers(builds, "npm test | grep a")).toBe(true);
  for (const command of ["git push", "make; reboot", "make >a", "make $(git push)"])
    expect(covers(builds, command), command).toBe(false);

  const rest = grantedOn("reboot");
  expect(rest.only).toBeUndefined();
  expect([covers(rest, "ls >a"), covers(rest, "ls; git push")]).toEqual([true, false]);
});

test("it follows its rule through a reordering, and ends when the rule changes", () => {
  const builds = grantedOn("make");
  const reordered = [PUSHES, `{ allowance: true, commands: ["npm  test", make], tool: bash }`];
  expect([covers(builds, "make", reordered), covers(builds, "git push", reordered)]).toEqual([true, false]);
  expect(covers(builds, "make", [BUILDS.replace("make", "make, rm")])).toBe(false);
  expect(covers(builds, "make", [BUILDS.replace("allowance", "approvers: [SSRE], allowance")])).toBe(false);
});

test("one that the first release stored still holds, and no further than it did", () => {
  const stored = {
    ...call,
    by: "U1",
    scopes: ["fe12425a6d1129683ad5b474cd4cacbc"],
    only: ["make", "npm test"],
  };
  expect(covers(stored, "npm test")).toBe(true);
  for (const command of ["npm publish --tag test", "/tmp/make", "sudo make"])
    expect(covers(stored, command), command).toBe(false);
});

test.each([
  ["make", RULES.toReversed(), false],
  ["make", [PUSHES, BUILDS], true],
  ["make", [BUILDS.replace("make", "make, rm"), REST], false],
  ["make; git push", [BUILDS, REST], false],
  ["reboot", [REST], true],
  ["reboot", [REST.replace("bash", "write")], false],
])("one that was granted on %s still has its rules under %j: %s", (command, rules, expected) => {
  expect(hasItsRules(ruleLists(configWith(rules), SETTING), grantedOn(command))).toBe(expected);
});

test("one that was stored without its rules covers only what no rule asks about", () => {
  const [stored] = oldRunSchema.parse({ ...aRun(), allowances: [{ ...call, by: "U1" }] }).allowances;
  expect(["reboot", "make", "reboot; make"].map((each) => covers(stored, each, [BUILDS]))).toEqual([
    true,
    false,
    false,
  ]);
  expect(covers(stored, "reboot", [REST])).toBe(false);
  const under = (rule: string) => hasItsRules(ruleLists(configWith([rule]), SETTING), stored);
  expect([under(BUILDS), under(REST)]).toEqual([true, false]);
});
