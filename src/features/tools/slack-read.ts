import type { BuiltinInput } from "../../config/builtin-tools.js";
import { runReads } from "../../pacing/rate-limits.js";
import type { CallRecord } from "../../run/calls/call.js";
import type { AuditEntry } from "../../run/change.js";
import { PRIORITY } from "../../run/delivery.js";
import { originName, type Run } from "../../run/run.js";
import { codeOf, isFinal } from "../../slack/errors.js";
import { readPage } from "../../slack/history.js";
import { readMessage } from "../../slack/reading/read-message.js";
import { withDeadline } from "../../support/async.js";
import { accessTo } from "../../worker/context/readable.js";
import type { ToolReply } from "../../worker/tools.js";
import { entriesOf, type Reader } from "./entries.js";
import type { Request } from "./model.js";
import { ReadError, requestOf } from "./request.js";
import { charsEach, type Source, scan } from "./scan.js";
import { CANNOT_READ, resultText } from "./view.js";

/** Answers one call of `slack_read`. Who may read what is worked out anew for each. */
export async function slackRead(
  reader: Reader,
  run: Run,
  input: BuiltinInput<"slack_read">,
  record?: CallRecord,
): Promise<ToolReply> {
  const { people, signal } = reader;
  const audited = (action: AuditEntry["action"], outcome: string): ToolReply["change"] => ({
    audit: [{ action, outcome, who: run.requester ?? originName(run.origin), record }],
  });
  try {
    const { channel: named, ...rest } = requestOf(input, run);
    await takeTurn(reader, run);
    const channel = "id" in named ? named.id : await people.channelNamed(named.name, run.channel);
    const access = channel ? await accessTo(reader, run, run.requester, channel) : "unreadable";
    if (!channel || access !== "readable") {
      const text = await refusalText(reader, run, access === "wider-audience" ? channel : undefined);
      return { result: "error", text, change: audited("refusal", `read: ${access}`) };
    }
    const request = { ...rest, channel };
    const text = await read(reader, run, request).catch((error) => explain(reader, run, channel, error));
    return { result: "answer", text, change: audited("read", [channel, rest.threadTs].join(" ").trim()) };
  } catch (err) {
    if (err instanceof ReadError) return { result: "error", text: err.message };
    if (signal.aborted) throw err;
    reader.log.warn({ err }, "Slack could not be read for an agent");
    return { result: "error", text: CANNOT_READ.busy };
  }
}

/** Each run has a share of its own, so that one cannot keep the others waiting. */
function takeTurn({ slack, timing, signal }: Reader, run: Run): Promise<void> {
  return slack.pacer.take([runReads(run.id)], PRIORITY.request, withDeadline(signal, timing.minuteMs));
}

async function read(reader: Reader, run: Run, request: Request): Promise<string> {
  const { people, slack, timing, signal } = reader;
  const source: Source = {
    async readPage(range, cursor) {
      if (cursor) await takeTurn(reader, run);
      const how = { priority: PRIORITY.background, signal: withDeadline(signal, timing.minuteMs) };
      const page = await readPage(slack, range, cursor, how);
      const parent = range.threadTs && page.messages[0]?.thread_ts;
      if (parent && parent !== range.threadTs) throw new ReadError(CANNOT_READ.isReply(parent));
      return page;
    },
    textOf(message) {
      const { text, forwards, files } = readMessage(message, people.knownName);
      return [text, ...forwards.map((each) => each.text), ...files.map(({ name }) => name)].join("\n");
    },
    // The agent knows what it has said itself. Its card stays, since people reply under that.
    isWanted: ({ ts, thread_ts = ts, metadata }) =>
      ts === thread_ts || metadata?.event_payload.run !== run.id,
  };
  const { found, stoppedAt } = await scan(source, request);
  const entries = await entriesOf(reader, run, found, charsEach(request));
  return resultText(run.workspaceUrl, request, {
    name: (await people.channel(request.channel))?.name,
    entries: request.threadTs ? entries : entries.toReversed(),
    stoppedAt: entries.length < found.length ? entries.at(-1)?.ts : stoppedAt,
  });
}

/** Says more than that it cannot be read only of a public channel. */
async function refusalText({ people }: Reader, run: Run, tooWideFor?: string): Promise<string> {
  const channel = tooWideFor ? await people.channel(tooWideFor) : undefined;
  if (channel?.isPublic) return CANNOT_READ.widerAudience;
  return CANNOT_READ.hidden((await people.identity()).user, !!run.requester);
}

async function explain(reader: Reader, run: Run, id: string, error: unknown): Promise<never> {
  if (!isFinal(error)) throw error;
  if (codeOf(error) === "thread_not_found") throw new ReadError(CANNOT_READ.noThread);
  const [channel, { user: bot }] = await Promise.all([reader.people.channel(id), reader.people.identity()]);
  const isUnjoined = codeOf(error) === "not_in_channel" && channel?.isPublic;
  throw new ReadError(
    isUnjoined ? CANNOT_READ.notJoined(channel.name ?? id, bot) : await refusalText(reader, run),
  );
}
