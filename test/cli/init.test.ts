import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { init } from "../../src/cli/init.js";
import { loadSettings } from "../../src/config/settings.js";
import { folderWith } from "../config/folder.js";

async function run(cwd: string, url?: string) {
  const lines: string[] = [];
  await init({ cwd, url, print: (line) => lines.push(line) });
  const output = lines.join("\n");
  const link = new URL(/https:\/\/api\.slack\.com\S+/.exec(output)?.[0] ?? "");
  return { output, manifest: JSON.parse(link.searchParams.get("manifest_json") ?? "") };
}

test("init writes a config that lacks only its tokens and `ant apply`", async () => {
  const cwd = folderWith();
  const { output, manifest } = await run(cwd);
  expect(readdirSync(join(cwd, "agents"))).toEqual(["lead.md", "reviewer.md", "test-writer.md"]);
  expect(statSync(join(cwd, ".env")).mode & 0o777).toBe(0o600);
  expect(loadSettings({ cwd, env: {}, needs: [] }).config.defaults.agent).toBe("lead");
  expect(() => loadSettings({ cwd, env: {} })).toThrow(/SLACK_BOT_TOKEN.*ANTHROPIC_API_KEY.*ant apply/s);
  expect(output).toContain("SLACK_APP_TOKEN");
  expect(manifest).toEqual(parse(readFileSync("manifest.yml", "utf8")));
});

test("init overwrites nothing", async () => {
  const cwd = folderWith({ ".env": "MINE=1", "agents/lead.md": "mine" });
  const { output } = await run(cwd);
  expect(readFileSync(join(cwd, ".env"), "utf8")).toBe("MINE=1");
  expect(readFileSync(join(cwd, "agents/lead.md"), "utf8")).toBe("mine");
  expect(output).toContain("kept  .env");
  expect(output).toContain("wrote agents/reviewer.md");
});

test.each(["https://bot.example.com", "https://bot.example.com/", "https://bot.example.com/slack/events"])(
  "given %s, the link creates an app for HTTP mode",
  async (url) => {
    const { output, manifest } = await run(folderWith(), url);
    const request_url = "https://bot.example.com/slack/events";
    expect(manifest).toMatchObject({
      features: { slash_commands: [{ url: request_url }] },
      settings: {
        socket_mode_enabled: false,
        interactivity: { request_url },
        event_subscriptions: { request_url },
      },
    });
    expect(output).toContain("SLACK_SIGNING_SECRET");
  },
);

test("a URL that Slack would refuse is refused before anything is written", async () => {
  const cwd = folderWith();
  await expect(run(cwd, "bot.example.com")).rejects.toThrow("--url must be an https URL");
  expect(readdirSync(cwd)).toEqual([]);
});
