import { execFile } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { applyFolder } from "../../cli/apply.js";
import { runCommand, startProcess } from "../../harness/process.js";
import { scenario } from "../../harness/scenario.js";

const CHECKOUT = fileURLToPath(new URL("../../..", import.meta.url));
const run = promisify(execFile);

/** Packs the build and installs it under `prefix`, without a registry. Returns the path of its command. */
async function installPacked(prefix) {
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
  // From a copy without scripts: some npm releases run `prepare` despite --ignore-scripts,
  // which would rebuild dist/ under the other tests.
  const source = join(prefix, "source");
  for (const name of manifest.files) cpSync(join(CHECKOUT, name), join(source, name), { recursive: true });
  writeFileSync(join(source, "package.json"), JSON.stringify(manifest));
  const flags = ["--offline", "--no-update-notifier", "--silent", "--cache", join(prefix, "cache")];
  const tarball = (await run("npm", ["pack", ...flags], { cwd: source })).stdout.trim();
  await run("tar", ["-xzf", join(source, tarball)], { cwd: prefix });
  rmSync(source, { recursive: true });

  // An import of anything else, such as a development dependency, fails as it would for a user.
  for (const name of Object.keys(manifest.dependencies)) {
    const link = join(prefix, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(CHECKOUT, "node_modules", name), link);
  }
  return join(prefix, "package", manifest.bin.switchboard);
}

scenario("the packed command goes from an empty folder to an answer", { start: false }, async (world) => {
  const { slack, agents, ana, expect } = world;
  const bin = await installPacked(join(world.folder, "installed"));
  const folder = join(world.folder, "team");
  mkdirSync(folder);
  const { SLACK_BOT_TOKEN, ANTHROPIC_API_KEY, REDIS_URL, SLACK_API_URL, ANTHROPIC_BASE_URL } = world.env;
  const shell = { ...world, folder, env: { SLACK_API_URL, ANTHROPIC_BASE_URL, PORT: "0" } };

  const init = await runCommand(shell, ["init"], { bin });
  expect(init).toMatchObject({ code: 0, stdout: expect.stringContaining("manifest_json="), stderr: "" });
  const [, manual] = /^The manual is in (.+)$/m.exec(init.stdout);
  expect(existsSync(join(manual, "configuration.md"))).toBe(true);
  const blanks = { SLACK_BOT_TOKEN, SLACK_APP_TOKEN: slack.appToken, ANTHROPIC_API_KEY, REDIS_URL };
  const template = readFileSync(join(folder, ".env"), "utf8");
  writeFileSync(
    join(folder, ".env"),
    template.replace(/^(\w+)=$/gm, (line, name) => line + (blanks[name] ?? "")),
  );
  applyFolder(agents, folder);

  const doctor = await runCommand(shell, ["doctor"], { bin });
  expect(doctor).toMatchObject({ code: 0, stdout: expect.stringMatching(/All is well\.\n$/), stderr: "" });

  const app = await startProcess(shell, "all", { bin });
  const { session, card } = await world.run("write a function that parses ISO dates, with tests");
  const { resources } = JSON.parse(readFileSync(join(folder, "claude-lock.json"), "utf8"));
  expect(session.state).toMatchObject({
    agent: { id: resources["./agents/lead.md"].id },
    environment_id: resources["./environments/default.yml"].id,
  });

  const writer = session.subagent("Test writer", "test the parser");
  const call = writer.asks("bash", { command: "npm test" });
  const request = await slack.waitForMessage({ text: "Test writer", button: "Allow", thread: card });
  await ana.click(request, "Allow");
  await expect(call.answer).resolves.toMatchObject({ result: "allow" });
  call.finish("12 passed");
  writer.reports("All twelve pass.");
  // Long enough to need a rendering thread, without which its stars would show.
  session.says(`The parser is **written**, and its tests pass.\n\n${"More words ".repeat(400)}`);
  session.endsTurn();
  await slack.waitForMessage({ text: "The parser is written, and its tests pass.", thread: card });

  // A reload needs a thread of its own too.
  appendFileSync(join(folder, "switchboard.yml"), "daily_budget_usd: 500\n");
  app.child.kill("SIGHUP");
  await expect.poll(() => world.logs.join("")).toContain("config reloaded");
  expect(await app.kill("SIGTERM")).toBe(0);
});
