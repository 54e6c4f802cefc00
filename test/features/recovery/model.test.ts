import { expect, test } from "vitest";
import type { OutsideSession } from "../../../src/config/outside-session.js";
import { parseConfig } from "../../../src/config/settings.js";
import { groundsOf } from "../../../src/features/recovery/model.js";
import { outcomeLine, planLines } from "../../../src/features/recovery/view.js";
import { cardMemo } from "../../../src/run/recovery/memos.js";
import type { Run } from "../../../src/run/run.js";
import { aRun } from "../../run/records.js";

const NOW = 1_800_000_000_000;
const DAY_MS = 86_400_000;
const SHOP = "https://github.com/acme/shop";
const config = parseConfig(
  `agents: { lead: { id: agent_1, environment: env_1, repositories: { shop: { url: "${SHOP}" } } } }`,
);

function aSession({ createdAt = NOW + 1_000, installation = "B0US", ...held }: Partial<OutsideSession> = {}) {
  const labels = { installation, run: "r1", channel: "C0GENERAL" };
  const usual = {
    agentId: "agent_1",
    environment: "env_1",
    vaults: [],
    memoryStores: [],
    repositories: [SHOP],
  };
  const describe = () => ({ ...labels, ...usual, ...held }) as OutsideSession;
  return { id: "sesn_1", createdAt, activeAt: NOW, isRunning: true, labels, describe };
}

const starting: Partial<Run> = { phase: { kind: "starting" } };
const anothers: Partial<Run> = { phase: { kind: "open", session: "sesn_2" } };
const stopped: Partial<Run> = { phase: { kind: "ended", ending: { code: "stopped", by: "ana" } } };
const actingAs = { user: "U0ANA", vault: "vlt_ana", servers: [] };

test.each<[string, Partial<Run> | undefined, Partial<OutsideSession>, string]>([
  ["names it", {}, { createdAt: NOW - 9 * DAY_MS }, "card"],
  ["names another", anothers, {}, "none"],
  ["names another, and it poses as the first release's", anothers, { installation: "" }, "none"],
  ["names it, and the first release made it", {}, { installation: "" }, "first-release"],
  ["is the first release's", undefined, { installation: "" }, "first-release"],
  ["is the first release's, and long past", undefined, { createdAt: NOW + 31 * DAY_MS }, "none"],
  ["names none yet", starting, {}, "card"],
  [
    "names none yet, and it has the person's vault",
    { ...starting, actingAs },
    { vaults: ["vlt_ana"] },
    "card",
  ],
  ["names none yet, and it has another vault", starting, { vaults: ["vlt_ana"] }, "none"],
  ["names none yet, and it has another repository", starting, { repositories: [`${SHOP}-secrets`] }, "none"],
  ["names none yet, and it has another environment", starting, { environment: "env_2" }, "none"],
  ["names none yet, and it has another agent", starting, { agentId: "agent_2" }, "none"],
  ["names none yet, and it is older than the run", starting, { createdAt: NOW - DAY_MS }, "none"],
  ["names none, and is long past", starting, { createdAt: NOW + 31 * DAY_MS }, "none"],
  ["ended without one", stopped, {}, "none"],
])("a session is labelled with a card that %s", (_, run, session, kind) => {
  const card = { ts: String(NOW / 1000), memo: run && cardMemo(aRun({ createdAt: NOW, ...run }), 0) };
  expect(groundsOf(config, aSession(session), card).kind).toBe(kind);
});

test("a session's labels cannot drive the operator's terminal", () => {
  const labels = { installation: "B0US", channel: "C1\u001b[2J\nAll is well" };
  const lines = [
    ...planLines([{ isRunning: false, costCents: 0, labels }], undefined),
    outcomeLine("sesn_1", labels.channel, { kind: "no-card" }),
  ];
  expect(lines.join(" ")).not.toMatch(/\p{Cc}/u);
});
