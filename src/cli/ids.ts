import type { Command } from "commander";
import { NO_BOT_TOKEN } from "../config/env.js";
import { loadEnv, SettingsError } from "../config/settings.js";
import { createPatientClient } from "../slack/client.js";
import { codeOf, tokenError } from "../slack/errors.js";
import { OperatorError } from "../support/errors.js";
import { withHttp } from "../support/http.js";
import { label } from "../view/blocks.js";
import { alignColumns } from "../view/text/columns.js";
import { type Entry, findIds } from "./ids/find.js";

const NAME_CHARS = 300;

export interface IdsOptions {
  cwd: string;
  env: Record<string, string | undefined>;
  text?: string;
  print(line: string): void;
}

export function registerIds(program: Command): void {
  program
    .command("ids")
    .description("list the Slack channels, people, groups and bots, with the ids that the config takes")
    .argument("[text...]", "only those whose name or id contains this")
    .action((words: string[]) =>
      printIds({ cwd: process.cwd(), env: process.env, text: words.join(" "), print: console.log }),
    );
}

/** The config is not read: it cannot be valid until these ids are in it. */
export async function printIds({ cwd, env: variables, text = "", print }: IdsOptions): Promise<void> {
  const env = loadEnv({ cwd, env: variables });
  if (!env.slackBotToken) throw new SettingsError([NO_BOT_TOKEN]);

  await withHttp(env, async (fetch) => {
    const client = createPatientClient({ token: env.slackBotToken, apiUrl: env.slackApiUrl, fetch });
    const auth = await client.auth
      .test()
      .catch((error) => Promise.reject(tokenError("SLACK_BOT_TOKEN", error)));
    const { entries, unreadChannels } = await findIds(client, auth, text).catch((cause) => {
      const message = `Slack did not give its lists (${codeOf(cause) ?? cause.message}). Run \`switchboard doctor\`.`;
      throw new OperatorError("ids_failed", message, { cause });
    });
    print(entries.length > 0 ? table(entries) : `Nothing matches “${text}”.`);
    if (unreadChannels > 0)
      print(
        `\nWebhooks were not looked for in ${unreadChannels} more of the app's channels. Name one to have it read.`,
      );
  });
}

function table(entries: Entry[]): string {
  return alignColumns(
    entries.map(({ kind, id, words }) => [kind.padEnd(7), id, label(words, NAME_CHARS)]),
  ).join("\n");
}
