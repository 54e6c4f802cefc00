import { describe, expect, it } from "vitest";
import type { OutsideSession } from "../../src/config/outside-session.js";
import { parseConfig } from "../../src/config/settings.js";
import { whoMayAttach } from "../../src/features/follow/attach.js";
import { parseAttachArguments } from "../../src/features/follow/handlers.js";
import { followerOf, gapsOf, obstacleTo } from "../../src/policy/adoption.js";

const config = parseConfig(`
admins: [UADMIN]
defaults: { approvers: [SONCALL] }
agents:
  triage:
    id: agent_1
    environment: env_1
    vaults: [vlt_shared]
    repositories: { shop: { url: "https://github.com/acme/shop" } }
    memory_stores: [memstore_notes, { id: memstore_policy, access: read_only }]
    rules: [{ tool: bash, approvers: [SSRE] }]
  payroll: { id: agent_2, environment: env_1, vaults: [vlt_payroll] }
channels:
  CCI: { agents: [triage], attachers: [SSRE], follow: [{ agent: triage }] }
  CNIGHT: { follow: [{ agent: triage, deployment: depl_1 }] }
`);
const here = { channel: "CCI", agent: "triage" };

function session(facts: Partial<OutsideSession>) {
  const holdings = { environment: "env_1", repositories: [], vaults: [], memoryStores: [] };
  return { id: "sesn_1", agentId: "agent_1", ...holdings, ...facts } as OutsideSession;
}

it.each([
  [{}, undefined],
  [{ channel: "CCI" }, "CCI"],
  [{ channel: "CNIGHT" }, undefined],
  [{ channel: "CCI", agentId: "agent_2" }, undefined],
  [{ deployment: "depl_1" }, "CNIGHT"],
  [{ deployment: "depl_2" }, undefined],
  [{ deployment: "depl_1", channel: "CCI" }, "CCI"],
])("a session with %j is followed in %s", (facts, channel) => {
  expect(followerOf(config, session(facts))?.channel).toBe(channel);
});

it.each([
  [{ channel: "CCI", vaults: ["vlt_shared"] }, undefined],
  [{ memoryStores: [{ id: "memstore_notes", isWritable: true }] }, undefined],
  [{ memoryStores: [{ id: "memstore_policy", isWritable: false }] }, undefined],
  [{ run: "8cf6d0d3d0", channel: "CCI" }, "already-a-run"],
  [{ channel: "DPRIVATE" }, "other-channel"],
  [{ deployment: "depl_1" }, "other-channel"],
  [{ deployment: "depl_2" }, undefined],
  [{ agentId: "agent_2" }, "other-agent"],
  [{ vaults: ["vlt_shared", "vlt_payroll"] }, "vault"],
  [{ memoryStores: [{ id: "memstore_other", isWritable: false }] }, "memory-store"],
  [{ memoryStores: [{ id: "memstore_policy", isWritable: true }] }, "writable-store"],
  [{ environment: "env_prod" }, "environment"],
  [{ environment: "env_prod", deployment: "depl_2" }, "environment"],
  [{ repositories: ["https://github.com/Acme/shop.git"] }, undefined],
  [{ repositories: ["https://github.com/acme/shop", "https://github.com/acme/shop-secrets"] }, "repository"],
  [{ channel: "CCI", environment: "env_prod", repositories: ["https://github.com/acme/other"] }, undefined],
])("a session with %j meets the obstacle %s", (facts, kind) => {
  expect(obstacleTo(config, here, session(facts))?.kind).toBe(kind);
});

it("follows a deployment that the operator named, in whatever environment it runs", () => {
  const nightly = session({ deployment: "depl_1", environment: "env_prod" });
  expect(obstacleTo(config, { channel: "CNIGHT", agent: "triage" }, nightly)).toBeUndefined();
});

it("refuses an agent that the channel does not list, though the config has it", () => {
  const payroll = session({ agentId: "agent_2" });
  expect(obstacleTo(config, { channel: "CCI", agent: "payroll" }, payroll)).toEqual({ kind: "other-agent" });
  expect(obstacleTo(config, { channel: "CNIGHT", agent: "payroll" }, payroll)).toBeUndefined();
});

it("lets the admins attach where no attachers are listed", () => {
  expect([whoMayAttach(config, { channel: "CCI" }), whoMayAttach(config, { channel: "CNIGHT" })]).toEqual([
    ["SSRE"],
    ["UADMIN"],
  ]);
});

it("takes tools that it cannot read to be past the rules, if there are any rules", () => {
  expect(gapsOf(config, here, session({}))).toEqual([expect.stringContaining("cannot be read")]);
  expect(gapsOf(config, { channel: "CNIGHT", agent: "payroll" }, session({}))).toEqual([]);
});

it.each([
  ["channels: { CCI: { follow: [{ agent: a }] } }", /nobody could decide/],
  ["defaults: { follow: [{ agent: a }] }", /follow/],
  ["channels: { CCI: { approvers: [U1], follow: [{ agent: a, deployment: nightly }] } }", /depl_/],
])("refuses the config %s", (yaml, problem) => {
  expect(() => parseConfig(`agents: { a: { id: agent_1, environment: env_1 } }\n${yaml}`)).toThrow(problem);
});

describe("what follows /agent attach", () => {
  const link = "https://platform.claude.com/workspaces/default/sessions/sesn_01Ab";

  it.each([
    ["sesn_01Ab", undefined],
    [" `sesn_01Ab` ", undefined],
    [`${link}?event=sevt_1`, undefined],
    [`<${link}|platform.claude.com/…/sesn_01Ab>`, undefined],
    [`<${link}|the nightly run> --agent triage`, "triage"],
    ["—agent triage sesn_01Ab", "triage"],
  ])("reads %s", (typed, agent) => {
    expect(parseAttachArguments(typed)).toEqual({ session: "sesn_01Ab", agent });
  });

  it.each([
    "",
    "8cf6d0d3d0",
    "sesn_01Ab sesn_02Cd",
    "sesn_01Ab --budget 5",
    "sesn_01Ab --rubric tests",
    "sesn_01Ab --attempts 2",
    "sesn_01Ab --agent",
  ])("refuses %j", (typed) => {
    expect(() => parseAttachArguments(typed)).toThrow("attach_usage");
  });
});
