import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, test } from "vitest";
import { startAgents } from "../../../src/sandbox/agents/index.js";
import { closeBrowser, openDemo } from "./open.js";

afterAll(closeBrowser);

test.concurrent("an alert starts a run in which only the fix asks, and two people take another to a report", async (context) => {
  const { expect } = context;
  const { page, thread, type, press, become, problems, stop, folder } = await openDemo(context);
  const [channel, form] = [page.getByRole("main"), page.getByRole("dialog")];
  expect(await page.getByRole("status").innerText()).toContain("The agents are scripted");

  const openThreadOf = (text: string) =>
    channel
      .getByRole("article")
      .filter({ hasText: text })
      .first()
      .getByRole("button", { name: /\d repl/ })
      .click();
  await type("/agent run Why is checkout returning 500s?");

  await openThreadOf("POST /checkout has answered 500");
  await thread.getByText(/started by trigger/).waitFor();
  await thread
    .getByText(/pg_cancel_backend/)
    .first()
    .waitFor();
  await press("Allow");
  await thread
    .getByText(/The fix is in/)
    .first()
    .waitFor();
  expect(await thread.getByText(/wants to run/).count()).toBe(1);

  await openThreadOf("started by ana");
  await thread.getByText("3 waiting for a decision").waitFor();
  await press("Review");
  await form.getByRole("checkbox").nth(2).waitFor();
  for (const box of (await form.getByRole("checkbox").all()).slice(0, 2)) await box.check();
  await form.getByLabel("Allow the ticked calls").check();
  await press("Decide", form);
  await thread
    .getByText(/Allowed by/)
    .nth(1)
    .waitFor();
  await press("Deny with reason");
  await form.getByLabel("Reason").fill("the gateway is fine");
  await press("Deny", form);

  await thread.getByText(/Prefer the smallest change/).waitFor();
  await press("Cancel the migration");
  await press("Allow");
  await thread.getByText(/still needs 1 approval/).waitFor();
  await become("Ben");
  await press("Home", page.getByRole("navigation"));
  await press("Allow", channel);
  await channel.getByText("Nothing waits for you.").or(channel.getByText("read_dashboard")).first().waitFor();

  await become("Ana");
  await press("incident", page.getByRole("navigation"));
  await openThreadOf("started by ana");
  await press("Respond");
  await form.getByLabel("Result").fill("0.1%");
  await press("Send", form);

  const downloading = page.waitForEvent("download", { timeout: 120_000 });
  await thread.getByRole("link", { name: /incident-report\.md/ }).click();
  const report = readFileSync(await (await downloading).path(), "utf8");
  expect(report).toContain("I cancelled migration 0142");
  expect(report).toContain("denied (“the gateway is fine”)");
  expect(report).toContain("0.1%");

  await type("/agent remember Migrations wait for the night");
  await channel.getByText(/Remembered as/).waitFor();
  await become("Ben");
  await type("/agent schedule");
  await form
    .getByText(/Asia\/Tokyo/)
    .first()
    .waitFor();
  expect(problems).toEqual([]);

  expect(await stop()).toBe(0);
  expect(readdirSync(folder)).toEqual([]);
});

async function service({ onTestFinished }) {
  const agents = await startAgents();
  onTestFinished(() => agents.close());
  agents.onSession((session) => {
    session.says(`Hello from ${session.state.agent.name}.`);
    session.endsTurn();
  });
  return { agents, env: { ANTHROPIC_API_KEY: agents.apiKey, ANTHROPIC_BASE_URL: agents.url } };
}

test.concurrent("--live needs only a key, and archives the team that it made", async (context) => {
  const { agents, env } = await service(context);
  const { page, thread, type, stop } = await openDemo(context, { words: ["--live"], env });
  context.expect(await page.getByRole("status").innerText()).toContain("The agents are live");

  await type("/agent run say hello");
  await page.getByRole("button", { name: /1 reply/ }).click();
  await thread.getByText("Hello from Lead.").first().waitFor();

  await stop();
  const names = agents.calls.map(({ route }) => route);
  context
    .expect(names.filter((name) => /^(agents|environments)\.(create|archive)/.test(name)))
    .toEqual([
      ...["environments.create", "agents.create", "agents.create"],
      ...["agents.archive", "agents.archive", "environments.archive"],
    ]);
});

test.concurrent("--live runs the configured agents, with the demo's people as approvers", async (context) => {
  const agents = await startAgents();
  context.onTestFinished(() => agents.close());
  const tools = [
    { type: "agent_toolset_20260401", default_config: { permission_policy: { type: "always_ask" } } },
  ];
  const own = {
    id: agents.addAgent({ name: "Own", tools }).id,
    environment: agents.addEnvironment().id,
    starters: ["S0REALGROUP"],
    rules: [{ tool: "bash", approvers: ["S0REALGROUP"] }],
  };
  const { page, type, press } = await openDemo(context, {
    words: ["--live"],
    env: { ANTHROPIC_API_KEY: agents.apiKey, ANTHROPIC_BASE_URL: agents.url },
    prepare: (folder) => writeFileSync(join(folder, "switchboard.yml"), JSON.stringify({ agents: { own } })),
  });

  await type("/agent run list the files");
  const call = (await agents.nextSession()).asks("bash", { command: "ls" });
  await page.getByRole("button", { name: /\d repl/ }).click();
  await press("Allow");

  await context.expect(call.answer).resolves.toMatchObject({ result: "allow" });
  context.expect(agents.calls.map(({ route }) => route)).not.toContain("agents.create");
});

test.concurrent("--live says what is wrong with the key", async (context) => {
  const { env } = await service(context);
  const start = (ANTHROPIC_API_KEY: string) =>
    openDemo(context, { words: ["--live"], env: { ...env, ANTHROPIC_API_KEY } });

  await context.expect(start("")).rejects.toThrow("ANTHROPIC_API_KEY is not set");
  await context.expect(start("sk-ant-wrong")).rejects.toThrow("Anthropic does not accept the API key");
});
