import { expect, test } from "vitest";
import { doctor } from "../../../src/cli/doctor.js";
import { folderWith } from "../../config/folder.js";

async function outputFor(lead: string, rest = "", env = {}) {
  const lines: string[] = [];
  const yaml = `agents: { lead: { id: agent_1, environment: env_1, ${lead} } }\n${rest}`;
  await doctor({
    cwd: folderWith({ "switchboard.yml": yaml }),
    env,
    configOnly: true,
    print: (line) => lines.push(line),
  });
  return lines.join("\n");
}

const LISTED = "channels: { C1: { agents: [lead] } }\n";

test.each([
  ["vaults: [vlt_1]", LISTED, true],
  ["memory_stores: [memstore_1], starters: [members]", LISTED, true],
  ["vaults: [vlt_1], starters: [S0SRE]", LISTED, false],
  ["vaults: [vlt_1]", `${LISTED}defaults: { agents: [] }`, false],
  ["vaults: [vlt_1]", `${LISTED}defaults: { starters: [S0SRE] }`, false],
  ["vaults: [vlt_1]", "", false],
  ["vaults: []", LISTED, false],
])("an agent with %s and %j is said to be open in DMs: %s", async (lead, rest, isOpen) => {
  expect((await outputFor(lead, rest)).includes("anyone can run it in a DM")).toBe(isOpen);
});

test.each([
  ["connections: [github]", "", {}, "nobody can connect"],
  ["connections: [github]", "", { SWITCHBOARD_PUBLIC_URL: "https://sb.example.com/" }, "All is well"],
  ["connections: [github]", "", { SWITCHBOARD_PUBLIC_URL: "http://sb.example.com" }, "must be an https URL"],
  ["connections: [github]", "", { SWITCHBOARD_PUBLIC_URL: "sb.example.com" }, "must be an https URL"],
  ["connections: [github]", "personal_vaults: { U1: vlt_1 }", {}, "All is well"],
  ["connections: [{ server: a, client_secret_env: S }]", "", { S: "s" }, "needs a client_id"],
  ["vaults: [vlt_1]", "personal_vaults: { U1: vlt_1 }", {}, "U1 is also in agents.lead.vaults"],
  ["vaults: []", "personal_vaults: { U1: vlt_1, U2: vlt_1 }", {}, "U2 is also in personal_vaults.U1"],
  ["vaults: []", "personal_vaults: { ana: vlt_1 }", {}, "must be a user id"],
])("%s with %j and %j: %s", async (lead, rest, env, said) => {
  expect(await outputFor(lead, rest, env)).toContain(said);
});
