import { expect, test } from "vitest";
import { check } from "../../src/cli/rules/check.js";
import { replay } from "../../src/cli/rules/replay.js";
import { parseConfig } from "../../src/config/settings.js";

const config = parseConfig(`
agents:
  triage:
    id: agent_1
    environment: env_1
    rules:
      - { tool: bash, commands: ["kubectl get", grep], allow: true }
      - { tool: bash, commands: ["kubectl delete"], deny: "Nothing is deleted." }
      - { tool: bash, approvers: [S0SRE] }
channels:
  C0PROD: { rules: [{ tool: write, agent: dba, input: { file_path: "/mnt/session/outputs/*" }, allow: true }] }`);

test("check prints the ruling, and the rule behind each part", () => {
  expect(check(config, "bash", "kubectl get pods | wc -l", {})).toEqual([
    "Asks: 1 approval from [S0SRE].",
    "  allow  kubectl get pods  (agents.triage.rules[0])",
    "  ask    wc -l  (agents.triage.rules[2])",
    "This takes every agent's bash, write and edit to ask. `switchboard doctor` checks that.",
  ]);
  expect(check(config, "bash", '{"command": "kubectl delete $a"}', {})).toEqual([
    "Denied: Nothing is deleted.",
    "  deny   kubectl delete $a  (agents.triage.rules[1])",
    "  ask    not plain: a variable or other expansion  (agents.triage.rules[2])",
  ]);
  const write = (caller?: string) =>
    check(config, "write", '{"file_path": "/mnt/session/outputs/a"}', { channel: "C0PROD", caller });
  expect(write("dba")).toEqual([
    "Allowed: nobody is asked.",
    "  allow  the call  (channels.C0PROD.rules[0])",
  ]);
  expect(write().at(-1)).toContain("--caller");
});

test("check says which word kept a command from fitting, and what lets git's config be written", () => {
  expect(check(config, "bash", "kubectl get pods --server=a | grep b *", {}).slice(1)).toEqual([
    "  ask    kubectl get pods --server=a  (agents.triage.rules[2])",
    "         --server could reach a secret",
    "  ask    grep b *  (agents.triage.rules[2])",
    "         * could expand to a flag or a secret",
    "  ask    not plain: a glob  (agents.triage.rules[2])",
  ]);
  const building = parseConfig(`agents:
    lead: { id: agent_1, environment: env_1, rules: [{ tool: bash, commands: [git log, make], allow: true }] }`);
  expect(check(building, "bash", "git log", {}).slice(2)).toEqual([
    "         git runs programs named in config files, which this run may write unasked",
    "It may write because agents.lead.rules[0] allows make.",
  ]);
});

test("check names what is wrong with its arguments", () => {
  expect(() => check(config, "write", "/out/a", {})).toThrow("as a JSON object");
  expect(() => check(config, "bash", "ls", { agent: "lead" })).toThrow(
    "no agent lead. Give --agent one of: triage",
  );
  expect(() => check(config, "bash", "ls", { channel: "#prod" })).toThrow("channel id");
});

test("replay rules on a channel under the id that the config still has for it", async () => {
  const input = '{"file_path":"/mnt/session/outputs/a"}';
  const call = { agent: "triage", channel: "C0NEW", caller: "dba", tool: "write", input };
  const rows = ["kept", "expired"].map((run) => ({
    ...call,
    action: "decision",
    outcome: "allow (rule)",
    run,
  }));
  const lines = await replay(config, rows, async (run) =>
    run === "kept" ? { channel: "C0NEW", formerChannels: ["C0PROD"] } : undefined,
  );
  expect(lines[0]).toBe("2 calls replayed, of which 1 would change.");
});

test("replay lists what would change, what people keep allowing, and what it could not replay", async () => {
  let calls = 0;
  const row = (outcome: string, command: string, rest = {}) => ({
    action: "decision",
    outcome,
    run: "r1",
    call: `c${calls++}`,
    agent: "triage",
    channel: "C0PROD",
    tool: "bash",
    input: JSON.stringify({ command }),
    ...rest,
  });
  const rows = [
    row("allow (card)", "kubectl get pods", { action: "vote" }),
    row("allow", "kubectl get pods"),
    row("allow", "kubectl get pods"),
    row("allow", "kubectl logs a | grep b"),
    row("allow", "kubectl logs b; wc -l"),
    row("deny", "reboot"),
    row("allow (rule)", "grep -f a"),
    row("allow", "kubectl -n a get secrets"),
    row("allow (rule)", "kubectl delete a\u001b"),
    row("allow (rule)", "kubectl delete a"),
    row("used", "", {
      action: "allowance",
      tool: "write",
      caller: "dba #2",
      input: '{"file_path":"/mnt/session/outputs/a"}',
    }),
    row("allow", "", { input: '{"command":"grep … (cut)' }),
    row("allow", "ls", { run: "r2", agent: "old" }),
  ];
  expect((await replay(config, rows)).join("\n")).toBe(`10 calls replayed, of which 6 would change.

Would ask, was allowed by a rule:
    1  bash  grep -f a  (agents.triage.rules[2]): -f is not a flag that is known to be read-only

Would be allowed, was allowed by a person:
    2  bash  kubectl get pods  (agents.triage.rules[0])

Would be allowed, was allowed by an allowance:
    1  write  /mnt/session/outputs/a  (channels.C0PROD.rules[0])

Would be denied, was allowed by a rule:
    1  bash  kubectl delete a⟨U+001B⟩  (agents.triage.rules[1])
    1  bash  kubectl delete a  (agents.triage.rules[1])

Commands that people most often allowed, and that would still ask:
    2  kubectl logs
    1  wc
    1  kubectl get: secrets could reach a secret

Not replayed:
    1  the audit does not hold the whole input
    1  the config has no agent old`);
});
