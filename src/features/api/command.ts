import { text as readAll } from "node:stream/consumers";
import { type Command, InvalidArgumentError } from "commander";
import { parseUsd } from "../../config/money.js";
import { httpUrl } from "../../config/values.js";
import { OperatorError } from "../../support/errors.js";
import { createHttp } from "../../support/http.js";
import { type Client, createClient } from "./client.js";
import { type Outcome, parseDuration, type Report, type StartBody } from "./model/schemas.js";
import { printable, progressLines } from "./view.js";

/** 1 is for a run that could not be started or followed. */
const EXIT_CODES: Record<Outcome | "timed out" | "paused", number> = {
  done: 0,
  denied: 2,
  unmet: 3,
  stopped: 4,
  failed: 5,
  "timed out": 6,
  paused: 7,
};
/** Progress shows within this time, and the end at once. The link to the thread is worth asking sooner. */
const POLL_SECONDS = { usual: 10, forLink: 1 };
/** The longest that a timer can run. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

interface Options {
  channel: string;
  runbook?: string;
  agent?: string;
  budget?: number;
  repo?: string[];
  rubric?: string;
  attempts?: number;
  key?: string;
  wait?: boolean;
  timeout?: number;
  stopOnTimeout?: boolean;
  json?: boolean;
}

const urlSchema = httpUrl.refine((url) => !/[?#@]/.test(url));
const URL_PROBLEM = "Set SWITCHBOARD_URL to the server's address, such as https://switchboard.example.com.";
const TOKEN_PROBLEM = "Set SWITCHBOARD_TOKEN to an API client's token, with nothing around it.";

/** No `.env` is read: in CI the folder holds the code under test, which must not choose where the token goes. */
function readEnvironment(): { url: string; token: string } {
  const url = urlSchema.safeParse(process.env.SWITCHBOARD_URL).data;
  const token = /^[!-~]+$/.exec(process.env.SWITCHBOARD_TOKEN?.trim() ?? "")?.[0];
  if (url && token) return { url, token };
  throw new OperatorError(
    "bad_environment",
    [!url && URL_PROBLEM, !token && TOKEN_PROBLEM].filter(Boolean).join("\n"),
  );
}

/** The shell has taken the quotes off, so all that follows the first = is the value. */
function paramsIn(words: string[]): Record<string, string> {
  const pairs = words.map((word) => /^([^=]+)=(.*)$/s.exec(word)?.slice(1));
  const params = Object.fromEntries(pairs.filter((pair) => !!pair));
  if (Object.keys(params).length === words.length) return params;
  throw new OperatorError(
    "bad_arguments",
    "With --runbook, give each parameter once, as key=value, and no prompt.",
  );
}

async function bodyOf(words: string[], options: Options): Promise<StartBody> {
  const { channel, runbook, agent, budget, repo, rubric, attempts } = options;
  const shared = { channel, agent, budget_usd: budget, repos: repo, rubric, attempts };
  if (runbook !== undefined) return { ...shared, runbook, params: paramsIn(words) };
  return { ...shared, prompt: words.join(" ") === "-" ? await readAll(process.stdin) : words.join(" ") };
}

/** Returns the latest that is known of the run. Nobody need ever raise a budget, so only a wait with a limit awaits that. */
async function follow(
  client: Client,
  started: Report,
  signal: AbortSignal,
  hasLimit: boolean,
): Promise<Report> {
  let before: Report | undefined;
  for (let report = started; ; ) {
    for (const line of progressLines(before, report)) console.error(line);
    before = report;
    if (report.outcome || (report.state === "paused" && !hasLimit)) return report;
    try {
      report = await client.read(report.id, report.url ? POLL_SECONDS.usual : POLL_SECONDS.forLink, signal);
    } catch (error) {
      if (signal.aborted) return report;
      throw error;
    }
  }
}

async function run(client: Client, body: StartBody, options: Options): Promise<void> {
  const never = new AbortController().signal;
  const deadline = options.timeout ? AbortSignal.timeout(options.timeout) : never;
  const started = await client.start(body, options.key, deadline).catch((error) => {
    if (!deadline.aborted) throw error;
    throw new OperatorError("unreachable", "The server did not confirm the start within --timeout.");
  });
  const report = options.wait ? await follow(client, started, deadline, !!options.timeout) : started;
  if (options.wait)
    process.exitCode = EXIT_CODES[report.outcome ?? (options.timeout ? "timed out" : "paused")];
  if (options.wait && options.timeout && !report.outcome) {
    // A run that is paused at its budget has nothing to stop, so this says how it then stands.
    const stopped = options.stopOnTimeout && (await client.stop(report.id, never));
    console.error(`Timed out. ${stopped ? printable(stopped.detail) : "The run goes on."}`);
  }
  const output = options.json ? JSON.stringify(report, null, 2) : options.wait ? report.answer : report.id;
  if (output) console.log(printable(output));
}

function parsed<T>(parse: (text: string) => T | undefined, advice: string): (text: string) => T {
  return (text) => {
    const value = parse(text);
    if (!value) throw new InvalidArgumentError(advice);
    return value;
  };
}

const dollars = parsed((text) => (parseUsd(text) ?? 0) / 100, "Give dollars, such as 25 or 12.50.");
const duration = parsed(
  (text) => Math.min(Math.ceil(parseDuration(text) ?? 0), MAX_TIMEOUT_MS),
  "Give a time with its unit, such as 90s or 20m.",
);
const collect = (name: string, all: string[] = []): string[] => [...all, name];
const count = parsed(Number, "Give a whole number.");
const key = parsed((text) => /^[!-~][ -~]*$/.exec(text)?.[0], "Give text in ASCII, on one line.");

export function registerRun(program: Command): void {
  const codes = Object.entries(EXIT_CODES).map(([name, code]) => `${code} ${name}`);
  program
    .command("run")
    .description("start a run through the HTTP API, as CI does")
    .argument("[prompt...]", "what the agent is to do; - reads it from standard input")
    .requiredOption("--channel <id>", "one of the client's channels")
    .option("--runbook <name>", "a saved prompt; give its parameters as key=value in place of a prompt")
    .option("--agent <name>", "default: the channel's")
    .option("--budget <dollars>", "default: the channel's", dollars)
    .option("--repo <name>", "a repository to mount; repeat it for more", collect)
    .option("--rubric <name or words>", "have the work graded")
    .option("--attempts <number>", "how often it is graded, at most", count)
    .option("--key <text>", "a command that repeats this key gets the same run", key)
    .option("--wait", "wait until it has finished, and print its answer")
    .option("--timeout <time>", "wait no longer than this", duration)
    .option("--stop-on-timeout", "then stop the run, so that nobody allows a call late")
    .option("--json", "print the run as JSON")
    .addHelpText(
      "after",
      `\nIt needs SWITCHBOARD_URL and SWITCHBOARD_TOKEN.\nExit codes with --wait: ${codes.join(", ")}; 1 for any other error.`,
    )
    .action(async (words: string[], options: Options) => {
      if (options.stopOnTimeout && !(options.wait && options.timeout))
        throw new OperatorError("bad_arguments", "--stop-on-timeout needs --wait and --timeout.");
      const http = createHttp();
      const onOutage = (cause: string): void => console.error(`${printable(cause)} Trying again.`);
      const client = createClient({ ...readEnvironment(), fetch: http.fetch, onOutage });
      await run(client, await bodyOf(words, options), options).finally(http.close);
    });
}
