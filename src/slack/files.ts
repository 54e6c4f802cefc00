import { text as readText } from "node:stream/consumers";
import { z } from "zod";
import { postLimits } from "../pacing/rate-limits.js";
import { PRIORITY } from "../run/delivery.js";
import { withDeadline } from "../support/async.js";
import { TransferError } from "../support/errors.js";
import { limited, MB, TRANSFER_MS, tooLarge } from "../support/spool.js";
import { NOT_TRANSFERRED } from "../view/notes.js";
import type { Calling, SlackApi } from "./api.js";

const FILE_HOST = /^files(-origin)?\.slack(-gov)?\.com$/;
const SLACK_HOST = /(^|\.)slack(-gov)?\.com$/;
const MAX_REDIRECTS = 3;

const CANVAS = "application/vnd.slack-docs";
const CAPTIONS_BYTES = MB;
const address = z.url().optional().catch(undefined);

const fileSchema = z.object({
  mimetype: z.string().catch("application/octet-stream"),
  size: z.number().catch(0),
  url_private: address,
  url_private_download: address,
  /** Only a voice or video clip has these. */
  transcription: z
    .object({
      status: z.string(),
      preview: z.object({ content: z.string(), has_more: z.boolean().catch(false) }).optional(),
    })
    .optional()
    .catch(undefined),
  vtt: address,
});

export type FileInfo = z.infer<typeof fileSchema>;

export async function describeFile(slack: SlackApi, id: string, signal: AbortSignal): Promise<FileInfo> {
  const info = await slack.call("files.info", (web) => web.files.info({ file: id }), { signal });
  return fileSchema.parse(info.file);
}

/** Opens a download. A `TransferError` says why this file cannot be had. */
export async function fetchFile(
  slack: SlackApi,
  file: FileInfo,
  maxBytes: number,
  signal: AbortSignal,
): Promise<{ response: Response; mimetype: string; suffix: string }> {
  if (file.size > maxBytes) throw tooLarge(maxBytes);
  // A canvas is served as a web page.
  const isCanvas = file.mimetype === CANVAS;
  const mimetype = isCanvas ? "text/html" : file.mimetype;
  const link = file.url_private_download ?? (isCanvas ? file.url_private : undefined);
  return {
    response: await download(slack, link, mimetype, signal),
    mimetype,
    suffix: isCanvas ? ".html" : "",
  };
}

/** What Slack heard in a clip. The file's record holds only the opening; its captions hold the whole. */
export async function fetchTranscript(
  slack: SlackApi,
  { transcription, vtt }: FileInfo,
  signal: AbortSignal,
): Promise<{ text: string; isWhole: boolean }> {
  const { content = "", has_more: hasMore = true } = transcription?.preview ?? {};
  if (!hasMore || !vtt) return { text: content, isWhole: !hasMore };
  try {
    const captions = await readText(limited(await download(slack, vtt, "text/vtt", signal), CAPTIONS_BYTES));
    return { text: spokenIn(captions), isWhole: true };
  } catch {
    signal.throwIfAborted();
    return { text: content, isWhole: false };
  }
}

/** A WebVTT cue is a line of timings and then its words. */
function spokenIn(captions: string): string {
  const cues = captions.split(/\r?\n\r?\n/).map((cue) => cue.split(/\r?\n/));
  return cues
    .flatMap((cue) => {
      const timings = cue.findIndex((line) => line.includes("-->"));
      return timings < 0 ? [] : cue.slice(timings + 1);
    })
    .join("\n")
    .trim();
}

async function download(
  slack: SlackApi,
  link: string | undefined,
  mimetype: string,
  signal: AbortSignal,
): Promise<Response> {
  if (!link || !holdsFiles(slack, new URL(link))) {
    throw new TransferError("not_in_slack", NOT_TRANSFERRED.notInSlack);
  }
  const response = await fetchWithToken(slack, new URL(link), withDeadline(signal, TRANSFER_MS));
  // A refusal can come as a sign-in page with status 200.
  const isSignIn = response.headers.get("content-type")?.includes("text/html") && !mimetype.includes("html");
  if (response.ok && !isSignIn) return response;
  await response.body?.cancel();
  if (response.status === 429 || response.status >= 500)
    throw new Error(`Slack answered ${response.status} for a file`);
  throw new TransferError("download_refused", NOT_TRANSFERRED.downloadRefused);
}

/** The link of a remote file is whatever its sharer chose, and the token would go with the request. */
function holdsFiles(slack: SlackApi, { protocol, host, origin }: URL): boolean {
  return (protocol === "https:" && FILE_HOST.test(host)) || origin === new URL(slack.web.slackApiUrl).origin;
}

/** Follows redirects by hand, since fetch drops the token when the host changes. */
async function fetchWithToken(
  slack: SlackApi,
  url: URL,
  signal: AbortSignal,
  redirects = 0,
): Promise<Response> {
  const headers = { authorization: `Bearer ${slack.web.token}` };
  const response = await slack.fetch(url, { headers, redirect: "manual", signal });
  const location = response.headers.get("location");
  if (response.ok || !location) return response;
  const next = new URL(location, url);
  // Any other host of Slack's is the sign-in page.
  if (!holdsFiles(slack, next) && SLACK_HOST.test(next.host)) return response;
  await response.body?.cancel();
  if (!holdsFiles(slack, next))
    throw new TransferError("not_in_slack", NOT_TRANSFERRED.leavesSlack(next.host));
  if (redirects === MAX_REDIRECTS)
    throw new TransferError("download_refused", NOT_TRANSFERRED.keptRedirecting);
  return fetchWithToken(slack, next, signal, redirects + 1);
}

/** Gives Slack the bytes. Nobody sees them until the file is shared, so this is safe to repeat. */
export async function stageFile(
  slack: SlackApi,
  filename: string,
  blob: Blob,
  signal: AbortSignal,
): Promise<string> {
  const how: Calling = { priority: PRIORITY.result, signal };
  const args = { filename, length: blob.size };
  const slot = await slack.call(
    "files.getUploadURLExternal",
    (web) => web.files.getUploadURLExternal(args),
    how,
  );
  const { upload_url: url, file_id: id } = z.object({ upload_url: z.url(), file_id: z.string() }).parse(slot);
  const body = new FormData();
  body.append("body", blob, filename);
  const response = await slack.fetch(url, {
    method: "POST",
    body,
    signal: withDeadline(signal, TRANSFER_MS),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`Slack answered ${response.status} to an upload`);
  return id;
}

/** Sharing makes a message, so it takes a slot for a post. `before` runs just ahead of the call. */
export async function shareFile(
  slack: SlackApi,
  file: { id: string; title: string },
  { channel, threadTs }: { channel: string; threadTs?: string },
  before: () => Promise<unknown>,
  signal: AbortSignal,
): Promise<void> {
  const destination = threadTs ? { channel_id: channel, thread_ts: threadTs } : { channel_id: channel };
  await slack.pacer.take(postLimits(channel), PRIORITY.result, signal);
  await slack.call(
    "files.completeUploadExternal",
    (web) => before().then(() => web.files.completeUploadExternal({ files: [file], ...destination })),
    { priority: PRIORITY.result, signal, once: true },
  );
}
