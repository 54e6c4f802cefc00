import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/settings.js";
import { channelPolicy } from "../../src/policy/channel.js";
import { admitted, groupsIn, isAmong, type Person, whoMay } from "../../src/policy/people.js";
import { countsTowards } from "../../src/policy/terms.js";
import { aRun } from "../run/records.js";

const person = (standing: Person["standing"], groups: string[] = []): Person => ({
  id: "UANA",
  name: "Ana",
  standing,
  groups,
});

test.each([
  ["{}", ["member"]],
  ["{ allow_guests: true }", ["member", "guest"]],
  ["{ allow_outsiders: true }", ["member", "outsider"]],
])("defaults of %s let %j start", (defaults, expected) => {
  const config = parseConfig(`defaults: ${defaults}`);
  const policy = channelPolicy(config, { channel: "C1" });
  const starters = (["member", "guest", "outsider", "gone"] as const).filter(
    (standing) =>
      admitted(policy, person(standing)) &&
      isAmong(whoMay(config, policy, "start"), person(standing), "UANA"),
  );
  expect(starters).toEqual(expected);
});

test("people are found by id, by group, as the requester or as members", () => {
  const ana = person("member", ["SSRE"]);
  for (const entry of ["UANA", "SSRE", "members"]) expect(isAmong([entry], ana, "UBEN")).toBe(true);
  expect(isAmong(["requester"], ana, "UANA")).toBe(true);
  expect(isAmong(["requester", "UBEN", "SOPS"], ana, "UBEN")).toBe(false);
  expect(isAmong(["members"], person("guest"), "UBEN")).toBe(false);
  expect(isAmong(["UANA"], person("gone"), "UANA")).toBe(false);
  expect(groupsIn(["requester", "SSRE", "UANA", "SSRE"])).toEqual(["SSRE"]);
});

test("the requester and the approvers steer, stop and raise, and admins stop", () => {
  const config = parseConfig(
    "admins: [UOPS]\nchannels: { C1: { approvers: [SSRE], budget_raisers: [UCFO] } }",
  );
  const policy = channelPolicy(config, { channel: "C1" });
  expect(policy.approvers).toEqual(["SSRE"]);
  expect(whoMay(config, policy, "steer")).toEqual(["requester", "SSRE"]);
  expect(whoMay(config, policy, "stop")).toEqual(["requester", "SSRE", "UOPS"]);
  expect(whoMay(config, policy, "raise")).toEqual(["UCFO"]);
});

test("a requester's Allow does not count where self-approval is off", () => {
  const quorums = [
    { approvers: ["SSRE"], approvals: 2, selfApproval: false },
    { approvers: ["SSRE"], approvals: 1, selfApproval: true },
    { approvers: ["UBEN"], approvals: 1, selfApproval: true },
  ];
  const inRunOf = (requester: string) =>
    countsTowards({ quorums }, person("member", ["SSRE"]), aRun({ requester }));
  expect([inRunOf("UANA"), inRunOf("UBEN")]).toEqual([[1], [0, 1]]);
});
