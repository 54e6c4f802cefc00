import { isRefusal, throttledMs } from "../../agents/errors.js";
import { mountFile, uploadFile } from "../../agents/files.js";
import { note } from "../../run/inbox.js";
import type { CarriedFile, MessageCommand } from "../../run/message.js";
import { requireSession } from "../../run/run.js";
import type { MessageBlock } from "../../session/events.js";
import { labelOf } from "../../session/progress.js";
import { codeOf, isFinal } from "../../slack/errors.js";
import { fetchFile } from "../../slack/files.js";
import { backoffMs, sleep } from "../../support/async.js";
import { TransferError } from "../../support/errors.js";
import { MB, spool } from "../../support/spool.js";
import { code, label, safe } from "../../view/blocks.js";
import type { Owner } from "../runtime/context.js";
import { quoteThread } from "./quote-thread.js";

/** What the model takes as an image block. A larger image is still mounted. */
const IMAGE = { types: ["image/png", "image/jpeg", "image/gif", "image/webp"], bytes: 5 * MB };
const FILE_TRIES = 6;

/** Takes the next step towards a message's content, and stores it, so that a crash repeats at most that step. */
export async function prepareMessage(owner: Owner, message: MessageCommand): Promise<undefined> {
  const { cache } = owner;
  const file = message.files.find(({ path, problem }) => !path && !problem);
  if (message.contextAfter !== undefined && message.context === undefined) {
    const { text, files } = await quoteThread(owner, message);
    const others = files.filter(({ id }) => !message.files.some((own) => own.id === id));
    await cache.amend(message, { context: text, files: [...message.files, ...others] });
  } else if (file) {
    const carried = { ...file, ...(await carry(owner, file)) };
    await cache.amend(message, { files: message.files.map((each) => (each === file ? carried : each)) });
  } else {
    const lost = message.files.filter(({ problem }) => problem);
    const lines = lost.map(
      ({ name, problem = "" }) => `📎 ${code(name)} was not passed on: ${safe(problem, 200)}.`,
    );
    await cache.change(({ inbox }) => {
      const now = inbox.find(({ id }) => id === message.id) as MessageCommand;
      const told = lines.length > 0 ? [note(`files:${message.id}`, lines.join("\n"))] : [];
      return { put: [{ ...now, content: contentOf(owner, message) }, ...told] };
    });
  }
}

/** Uploads the file, or mounts it if that is done. A file never keeps its message from going. */
async function carry(owner: Owner, file: CarriedFile, tries = 1): Promise<Partial<CarriedFile>> {
  const { agents, config, cache, signal } = owner;
  const maxBytes = config.limits.file_mb * MB;
  await owner.lease.check();
  try {
    if (file.uploadId)
      return { path: await mountFile(agents, requireSession(cache.snapshot.run), file.uploadId) };
    const { response, mimetype } = await fetchFile(owner.slack, file.id, maxBytes, signal);
    return await spool(response, maxBytes, async (blob) => ({
      uploadId: await uploadFile(agents, new File([blob], file.name, { type: mimetype })),
      isImage: IMAGE.types.includes(mimetype) && blob.size <= IMAGE.bytes,
    }));
  } catch (err) {
    signal.throwIfAborted();
    if (err instanceof TransferError) return { problem: err.message };
    if (isRefusal(err)) return { problem: `Anthropic refused it (${err.apiMessage})` };
    if (isFinal(err)) return { problem: `Slack would not hand it over (${codeOf(err)})` };
    owner.log.warn({ err }, "could not carry a file");
    if (tries === FILE_TRIES) return { problem: "the transfer kept failing" };
    await sleep(throttledMs(err) ?? backoffMs(tries), signal);
    return carry(owner, file, tries + 1);
  }
}

/** The person's words are a block of their own, exactly as typed. */
function contentOf({ cache, state }: Owner, message: MessageCommand): MessageBlock[] {
  const { run } = cache.snapshot;
  const { author, about, context, text, files } = message;
  const subagent = about && labelOf(state, about, run.agentName ?? run.agent);
  const concerning = subagent ? `, about your subagent ${subagent} (thread ${about})` : "";
  const listed = files.map(
    ({ name, path, problem }) => `- ${label(name, 200)}: ${path ?? `not available, because ${problem}`}`,
  );
  const texts = [
    context,
    message.automatic ? "" : `${label(author.name)} writes in Slack${concerning}:\n`,
    text,
    listed.length > 0 ? `\nFiles from Slack:\n${listed.join("\n")}` : "",
  ];
  return [
    ...texts.flatMap((each): MessageBlock[] => (each?.trim() ? [{ type: "text", text: each }] : [])),
    ...files.flatMap(({ isImage, uploadId }): MessageBlock[] =>
      isImage && uploadId ? [{ type: "image", source: { type: "file", file_id: uploadId } }] : [],
    ),
  ];
}
