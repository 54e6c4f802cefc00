import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { packageFile } from "../config/files.js";
import { APPLY_COMMAND } from "../config/lock.js";
import { appManifest } from "../config/manifest.js";
import { SettingsError } from "../config/settings.js";

export interface InitOptions {
  cwd: string;
  /** Where Slack reaches Switchboard, for HTTP mode. */
  url?: string;
  print(line: string): void;
}

// npm leaves .gitignore out of a package, so the dotfiles are stored without their dots.
const SOURCES = {
  "switchboard.yml": "templates/switchboard.yml",
  "switchboard.schema.json": "switchboard.schema.json",
  ".env": "templates/env",
  ".gitignore": "templates/gitignore",
  "agents/lead.md": "templates/agents/lead.md",
  "agents/reviewer.md": "templates/agents/reviewer.md",
  "agents/test-writer.md": "templates/agents/test-writer.md",
  "environments/default.yml": "templates/environments/default.yml",
};

export function registerInit(program: Command): void {
  program
    .command("init")
    .description("write a config, an .env and a starter team into this folder")
    .option("--url <url>", "the public https URL of this service, for HTTP mode in place of Socket Mode")
    .action(({ url }: { url?: string }) => init({ cwd: process.cwd(), url, print: console.log }));
}

export async function init({ cwd, url, print }: InitOptions): Promise<void> {
  const requestUrl = url === undefined ? undefined : eventsUrl(url);
  for (const [name, source] of Object.entries(SOURCES)) {
    const written = await writeNew(join(cwd, name), await readFile(packageFile(source)), name === ".env");
    print(written ? `wrote ${name}` : `kept  ${name}, which was already there`);
  }
  print(nextSteps(requestUrl));
}

function eventsUrl(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed?.protocol !== "https:") {
    throw new SettingsError([
      "--url must be an https URL that Slack can reach, such as https://agents.example.com",
    ]);
  }
  return `${parsed.origin}${parsed.pathname.replace(/(\/slack\/events)?\/*$/, "")}/slack/events`;
}

async function writeNew(path: string, content: Buffer, secret: boolean): Promise<boolean> {
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(path, content, { flag: "wx", mode: secret ? 0o600 : 0o666 });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

function nextSteps(requestUrl: string | undefined): string {
  const manifest = encodeURIComponent(JSON.stringify(appManifest(requestUrl)));
  const start = requestUrl
    ? `Run \`switchboard start\`. Then, on the app's Event Subscriptions page, have Slack verify ${requestUrl}.`
    : "Run `switchboard start`.";
  return `
Next:
  1. Create the Slack app with the link below, and install it to your workspace.
  2. Fill in .env: SLACK_BOT_TOKEN, ${requestUrl ? "SLACK_SIGNING_SECRET" : "SLACK_APP_TOKEN"} and ANTHROPIC_API_KEY. It says where to find each.
     Keep it out of version control.
  3. Create the agents and their environment with Anthropic's CLI, version 1.30 or later
     (brew install anthropics/tap/ant). It needs the same key, and writes claude-lock.json:
       ${APPLY_COMMAND}
  4. Run \`switchboard doctor\`, and mend what it names.
  5. ${start}
  6. In Slack, type: /agent run write a function that parses ISO dates, with tests

The manual is in ${fileURLToPath(packageFile("docs"))}

https://api.slack.com/apps?new_app=1&manifest_json=${manifest}`;
}
