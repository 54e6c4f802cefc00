import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { addWebhook, pagesConfig } from "../../features/alerts/support.js";
import { following, startInCi } from "../../features/follow/support.js";
import { runCommand } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";
import type { World } from "../../harness/world.js";

const READS = { tool: "bash", commands: ["kubectl get", "grep"], allow: true };
const DELETES = { tool: "bash", commands: ["kubectl delete"], deny: "Nothing is deleted." };
const ROLLOUTS = { tool: "bash", commands: ["kubectl rollout"], approvers: ["U0BOB"], allowance: true };

scenario(
  "reads run unasked, the fix asks, and the config in force rules on the whole input",
  { start: false },
  async (world) => {
    const { slack, agents, environment, ana, bob, expect } = world;
    const default_config = { permission_policy: { type: "always_ask" as const } };
    const { id } = agents.addAgent({ tools: [{ type: "agent_toolset_20260401", default_config }] });
    const configure = (...rules: object[]) =>
      world.configure({ agents: { lead: { id, environment: environment.id, rules } } });
    configure(READS, ROLLOUTS);
    await world.start();
    const { session, card } = await world.run("why is checkout failing?");
    const runs = (command: string) => session.asks("bash", { command });

    await expect(runs("kubectl get pods 2>&1 | grep Crash").answer).resolves.toMatchObject({
      result: "allow",
    });

    const fix = runs("kubectl get pods && kubectl rollout undo checkout");
    const request = await slack.waitForMessage({ text: "rollout undo", button: "Allow" });
    expect(request.text).toContain("Needs a person for kubectl rollout undo checkout");
    await ana.click(request, "Allow");
    await ana.waitForPrivate("Only @bob can decide this");
    await bob.click(request, "Allow for this run");
    await expect(fix.answer).resolves.toMatchObject({ result: "allow" });
    await slack.waitForEdit(card, "may run bash (only kubectl rollout)");

    const redirected = runs("kubectl rollout status checkout >out");
    await slack.waitForMessage({ text: /checkout >out\nNeeds a person for a redirect$/m });
    // Its last command lies beyond what the card shows.
    const long = runs(`${"grep Crash log\n".repeat(100)}kubectl delete pod a`);
    await slack.waitForMessage({ text: "Needs a person for kubectl delete pod a" });

    await world.stop();
    configure(DELETES, ROLLOUTS, READS);
    await world.start();
    const status = runs("kubectl rollout status checkout");
    await ana.click(await slack.waitForMessage({ text: "checkout >out", button: "Deny" }), "Deny");
    await expect(redirected.answer).resolves.toMatchObject({ result: "deny" });
    await expect(long.answer).resolves.toMatchObject({ result: "deny", deny_message: "Nothing is deleted." });
    await expect(status.answer).resolves.toMatchObject({ result: "allow" });

    configure(DELETES, { ...ROLLOUTS, approvers: undefined, allowance: undefined, allow: true }, READS);
    const [audit, replay, check] = await Promise.all([
      runCommand(world, ["audit"]),
      runCommand(world, ["rules", "replay", "--since", "1h"]),
      runCommand(world, ["rules", "check", "bash", "grep a | wc"]),
    ]);
    expect(audit.stdout).toContain('"rule":"agents.lead.rules[0] + agents.lead.rules[1]"');
    // With rollouts allowed, kubectl's config could be written unasked, so even its reads would ask.
    expect(replay.stdout).toContain("5 calls replayed, of which 2 would change.");
    expect(replay.stdout).toMatch(/Would ask, was allowed by a rule:\n.*kubectl runs programs/);
    expect(check.stdout).toMatch(/allow {2}grep a .*rules\[2\].*ask {4}wc {2}\(default\)/s);
  },
);

const page = readFileSync(new URL("../../../docs/unattended.md", import.meta.url), "utf8");
const blockAfter = (name: string) =>
  new RegExp(`\`${name}\`:\\s+\`\`\`\\w+\\n(?:---\\n)?(.*?)^(\`\`\`|---)`, "ms").exec(page)?.[1] ?? "";
const { tools } = parse(blockAfter("agents/triage.md"));
const { rules } = parse(blockAfter("switchboard.yml")).agents.triage;

function useAgent({ agents, environment, configure }: World, agentTools: typeof tools) {
  const { id } = agents.addAgent({ tools: agentTools });
  return (agentRules: object[], rest = {}) =>
    configure({ agents: { lead: { id, environment: environment.id, rules: agentRules } }, ...rest });
}

scenario("the manual's night triage reads unasked, and no secret", { start: false }, async (world) => {
  const { slack, agents, ana, expect } = world;
  const post = addWebhook(world);
  useAgent(world, tools)(rules, pagesConfig());
  await world.start();
  await post();
  const session = await agents.nextSession("Triage this alert.");
  const runs = (command: string) => session.asks("bash", { command }).answer;

  for (const command of ["kubectl -n prod get pods -o wide", "kubectl logs deploy/x | grep ERROR | tail -50"])
    await expect(runs(command)).resolves.toMatchObject({ result: "allow" });
  await expect(runs("kubectl get -n prod secret db -o yaml")).resolves.toMatchObject({
    deny_message: "Secrets stay in the cluster.",
  });
  void runs("head /root/.kube/config");
  await slack.waitForMessage({ text: ": /root/.kube/config could reach a secret", button: "Allow" });

  const write = session.asks("write", { file_path: "/tmp/notes", content: "a" });
  await ana.click(await slack.waitForMessage({ button: "Allow for this run" }), "Allow for this run");
  await write.answer;
  void runs("kubectl get nodes");
  await slack.waitForMessage({ text: "kubectl runs programs named in config files", button: "Allow" });
  await expect(runs("grep a notes")).resolves.toMatchObject({ result: "allow" });
});

scenario("git reads unasked once a session's tools are known to ask", { start: false }, async (world) => {
  const { slack, expect } = world;
  const configure = useAgent(world, tools);
  configure([]);
  await world.start();
  const { session } = await world.run("what changed?");
  const waiting = session.asks("bash", { command: "git log" });
  await slack.waitForMessage({ text: "git log", button: "Allow" });

  await world.stop();
  configure([{ tool: "bash", commands: ["git log"], allow: true }]);
  await world.start();
  await expect(waiting.answer).resolves.toMatchObject({ result: "allow" });
});

scenario("git asks in a session that can write unasked", { start: false }, async (world) => {
  const configs = [{ name: "bash", permission_policy: { type: "always_ask" } }];
  useAgent(world, [{ type: "agent_toolset_20260401", configs }])([
    { tool: "bash", read_only: true, allow: true },
  ]);
  await world.start();
  const { session } = await world.run("what changed?");
  session.asks("bash", { command: "ls; git log" });
  await world.slack.waitForMessage({
    text: "Needs a person for git log (git runs programs",
    button: "Allow",
  });
});

scenario(
  "a session made elsewhere reads unasked from its first call",
  { agent: { tools }, start: false },
  async (world) => {
    const { lead, environment, slack, expect } = world;
    world.configure({
      agents: { lead: { id: lead.id, environment: environment.id, rules } },
      ...following(),
    });
    const call = startInCi(world, "build 42").asks("bash", { command: "git status" });
    await world.start();
    await expect(call.answer).resolves.toMatchObject({ result: "allow" });
    expect(slack.log.filter(({ text }) => text.includes("wants to run"))).toEqual([]);
  },
);
