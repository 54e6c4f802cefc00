import { z } from "zod";
import { postLimits } from "../pacing/rate-limits.js";
import { PRIORITY } from "../run/delivery.js";
import { withDeadline } from "../support/async.js";
import { PlainError } from "../support/errors.js";
import { TRANSFER_MS, tooLarge } from "../support/spool.js";
import type { Calling, SlackApi } from "./api.js";

const FILE_HOSTS = ["files.slack.com", "files.slack-gov.com"];

const fileSchema = z.object({
  mimetype: z.string().catch("application/octet-stream"),
  size: z.number().catch(0),
  url_private_download: z.url().optional().catch(undefined),
});

/** Opens a download. A `PlainError` says why this file cannot be had. */
export async function fetchFile(
  slack: SlackApi,
  id: string,
  maxBytes: number,
  signal: AbortSignal,
): Promise<{ response: Response; mimetype: string }> {
  const info = await slack.call("files.info", (web) => web.files.info({ file: id }), { signal });
  const { mimetype, size, url_private_download: link } = fileSchema.parse(info.file);
  if (size > maxBytes) throw tooLarge(maxBytes);

  // The link of a remote file is whatever its sharer chose, and the token would go with the request.
  const url = link ? new URL(link) : undefined;
  const isSlack = url?.protocol === "https:" && FILE_HOSTS.includes(url.host);
  if (!url || !(isSlack || url.origin === new URL(slack.web.slackApiUrl).origin)) {
    throw new PlainError("it is not stored in Slack");
  }
  const response = await slack.fetch(url, {
    headers: { authorization: `Bearer ${slack.web.token}` },
    redirect: "manual",
    signal: withDeadline(signal, TRANSFER_MS),
  });
  // A refusal can come as a sign-in page with status 200.
  const isSignIn = response.headers.get("content-type")?.includes("text/html") && !mimetype.includes("html");
  if (response.ok && !isSignIn) return { response, mimetype };
  await response.body?.cancel();
  if (response.status === 429 || response.status >= 500)
    throw new Error(`Slack answered ${response.status} for a file`);
  throw new PlainError("Slack would not hand it over (the app may lack the files:read scope)");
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
  const response = await slack.fetch(url, { method: "POST", body, signal: AbortSignal.timeout(TRANSFER_MS) });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`Slack answered ${response.status} to an upload`);
  return id;
}

/** Sharing makes a message, so it takes a slot for a post. `before` runs just ahead of the call. */
export async function shareFile(
  slack: SlackApi,
  file: { id: string; title: string },
  { channel, threadTs }: { channel: string; threadTs: string },
  before: () => Promise<unknown>,
  signal: AbortSignal,
): Promise<void> {
  await slack.pacer.take(postLimits(channel), PRIORITY.result, signal);
  await slack.call(
    "files.completeUploadExternal",
    (web) =>
      before().then(() =>
        web.files.completeUploadExternal({ files: [file], channel_id: channel, thread_ts: threadTs }),
      ),
    { priority: PRIORITY.result, signal, once: true },
  );
}
