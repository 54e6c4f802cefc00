import { VERSION as SDK_VERSION } from "@anthropic-ai/sdk/version";
import { createAgentsApi } from "../../agents/api.js";
import { connectionOf, createAgentsClient } from "../../agents/client.js";
import { explain, isRefusal } from "../../agents/errors.js";
import { packageInfo } from "../../config/files.js";
import type { Env } from "../../config/settings.js";
import { createSlackClient } from "../../slack/client.js";
import { channelSchema, toChannel } from "../../slack/directory/channels.js";
import { codeOf, tokenError } from "../../slack/errors.js";
import { sleep } from "../../support/async.js";
import { OperatorError } from "../../support/errors.js";
import { withHttp } from "../../support/http.js";
import { createMetrics } from "../../support/metrics.js";
import { TIMING, type Timing } from "../../support/timing.js";
import { ALLOWANCE_CENTS, type Connections, createLab, type Lab, type Probe } from "./lab.js";
import { messageOf, verdictOn } from "./probe.js";
import { CALL_PROBES } from "./probes/calls.js";
import { CONTROL_PROBES } from "./probes/controls.js";
import { FILE_PROBES } from "./probes/files.js";
import { SESSION_PROBES } from "./probes/sessions.js";
import { SLACK_PROBES } from "./probes/slack.js";
import { TURN_PROBES } from "./probes/turns.js";
import { type Result, reportText } from "./report.js";
import { MODEL } from "./session.js";

export const PROBES: Record<string, Probe[]> = {
  Slack: SLACK_PROBES,
  "Managed Agents": [...SESSION_PROBES, ...TURN_PROBES, ...CALL_PROBES, ...CONTROL_PROBES, ...FILE_PROBES],
};

export interface LiveCheckOptions {
  env: Env;
  channel: string;
  signal: AbortSignal;
  confirm(): Promise<boolean>;
  /** For the plan and the progress, which are no part of the report. */
  tell(line: string): void;
  probes?: Record<string, Probe[]>;
  timing?: Timing;
}

/** Undefined if the operator says no. */
export async function liveCheck(
  options: LiveCheckOptions,
): Promise<{ text: string; passed: boolean } | undefined> {
  const { env, signal, confirm, tell, probes = PROBES } = options;
  return withHttp(env, async (fetch) => {
    const connections = await connect(options, fetch);
    const lab = createLab(connections);
    tell(plan(lab, connections.channelName));
    if (!(await confirm())) return undefined;

    const running = Object.entries(probes).map(
      async ([title, each]) =>
        [title, await Promise.all(each.map((probe) => attempt(lab, probe, tell)))] as const,
    );
    const results = Object.fromEntries(await Promise.all(running));
    tell("Cleaning up…");
    const left = await lab.removeAll();

    const secrets = [env.slackBotToken, env.anthropicApiKey].flatMap((secret) => secret || []);
    const allHold = Object.values(results).every((each) => each.every(({ kind }) => kind === "holds"));
    return {
      text: reportText({ heading: heading(lab, env), results, left }, secrets),
      passed: allHold && left.length === 0 && !signal.aborted,
    };
  });
}

async function attempt(lab: Lab, probe: Probe, tell: LiveCheckOptions["tell"]): Promise<Result> {
  try {
    await probe.run(lab);
    tell(`  ${probe.name}: holds`);
    return { probe, kind: "holds" };
  } catch (error) {
    const verdict = verdictOn(error);
    if (lab.signal.aborted && verdict.kind !== "differs")
      return { probe, kind: "could not tell", seen: "The check was interrupted" };
    tell(`  ${probe.name}: ${verdict.kind}`);
    return { probe, ...verdict };
  }
}

/** Only reads, so that a wrong token, key or channel is found before anything is created. */
async function connect(
  { env, channel, signal, timing = TIMING }: LiveCheckOptions,
  fetch: typeof globalThis.fetch,
): Promise<Connections & { channelName?: string }> {
  const web = createSlackClient({ token: env.slackBotToken, apiUrl: env.slackApiUrl, fetch, timing });
  const auth = await web.auth.test().catch((error) => {
    throw tokenError("SLACK_BOT_TOKEN", error);
  });
  const info = await web.conversations.info({ channel }).catch((error) => {
    const why = codeOf(error) ?? messageOf(error);
    throw new OperatorError(
      "bad_channel",
      `Cannot look up ${channel} (${why}). Check the id, and invite the app.`,
    );
  });
  const { name, hasBot } = toChannel(channelSchema.parse(info.channel));
  if (!hasBot)
    throw new OperatorError(
      "bad_channel",
      `The app cannot post in ${channel}. Invite it to an open channel.`,
    );

  const client = createAgentsClient({ ...connectionOf(env), fetch, timing });
  await client.beta.agents.list({ limit: 1 }).catch((error) => {
    const why = isRefusal(error) ? explain(error) : `Anthropic cannot be reached: ${messageOf(error)}`;
    throw new OperatorError("bad_key", why);
  });
  const pacer = { take: async () => {}, pause: (ms: number) => sleep(ms) };
  const api = createAgentsApi(client, pacer, timing, createMetrics(), Date.now);
  const bot = { user: auth.user_id ?? "", id: auth.bot_id ?? "" };
  return { api, web, fetch, channel, channelName: name, bot, timing, signal };
}

function plan({ name, channel }: Lab, channelName = channel): string {
  return `The live check takes a few minutes. It will:
- post about 20 messages and a file in #${channelName};
- create an agent, two environments, a deployment, a memory store, an upload and
  about 20 sessions at Anthropic, named ${name};
- spend up to $${(ALLOWANCE_CENTS / 100).toFixed(2)} on ${MODEL}, held by the sessions' budgets,
  which a model request that is under way can pass;
- delete or archive it all, also after Ctrl-C.`;
}

function heading({ name }: Lab, env: Env): string {
  const replaced = [env.slackApiUrl && "SLACK_API_URL", env.anthropicBaseUrl && "ANTHROPIC_BASE_URL"];
  return [
    `${name}, ${new Date().toISOString()}`,
    `Switchboard ${packageInfo().version}, SDK ${SDK_VERSION}, Node ${process.versions.node}, ${MODEL}`,
    ...replaced.flatMap((variable) =>
      variable ? `${variable} is set, so this may not be the live service.` : [],
    ),
  ].join("\n");
}
