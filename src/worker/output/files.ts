import { createHash } from "node:crypto";
import { isBadKey } from "../../agents/errors.js";
import { downloadFile, listOutputs, type Output } from "../../agents/files.js";
import { contentMark } from "../../run/recap.js";
import { requireSession } from "../../run/run.js";
import { isAtBudget, threadStatus } from "../../session/progress.js";
import { keyOf, MAIN } from "../../session/state.js";
import { TransferError } from "../../support/errors.js";
import { MB, spool, tooLarge } from "../../support/spool.js";
import { label } from "../../view/blocks.js";
import { maskedFileNote, NOT_TRANSFERRED, notUploadedNote } from "../../view/notes.js";
import { wasShared } from "../recovery/read-back.js";
import { type Loop, noteOnce, type Owner } from "../runtime/context.js";
import type { SessionReader } from "../session/reader.js";
import { withCredentialsMasked } from "./mask-file.js";
import { attemptShare, causeOfLoss, DONE, landedShare, type Share, type Tries } from "./share-once.js";

/** No event announces a file and the listing lags, so it is read again after each of these many `settleMs`. */
const PAUSES = [1, 1, 2];

/** Uploads what the agents wrote to their outputs folder: each file once, and again when it changes. */
export function outputsLoop(owner: Owner, reader: SessionReader): Loop {
  const { agents, cache, reconciler, state, timing, signal } = owner;
  const mark = (marks: Record<string, string>): Promise<boolean> => cache.change(() => ({ marks }));
  let round: (Tries & { after: string }) | undefined;

  async function sha256(blob: Blob): Promise<string> {
    const hash = createHash("sha256");
    for await (const chunk of blob.stream()) hash.update(chunk);
    return hash.digest("hex");
  }

  /** None if they are withheld. The next turn's listing has them all again. */
  async function list(tries: Tries): Promise<Output[]> {
    try {
      return await listOutputs(agents, requireSession(cache.snapshot.run), signal);
    } catch (error) {
      await causeOfLoss(owner, error, tries);
      return [];
    }
  }

  async function upload(output: Output, thread: Share["thread"]): Promise<void> {
    const share = { mark: `output:${output.version}`, thread };
    const finish = (hash: string): Promise<boolean> =>
      mark({ [share.mark]: DONE, [contentMark(output.name)]: hash });
    const landedHash = await landedShare(owner, share);
    if (landedHash) return void (await finish(landedHash));

    const maxBytes = owner.inForce().config.limits.file_mb * MB;
    if (output.bytes > maxBytes) throw tooLarge(maxBytes);
    if (output.bytes === 0) throw new TransferError("empty", NOT_TRANSFERRED.empty);
    await spool(await downloadFile(agents, output.id, signal), maxBytes, async (blob) => {
      const hash = await sha256(blob);
      const title = label(output.name, 200);
      if (cache.marks.get(contentMark(output.name)) !== hash && !wasShared(cache, title, output.createdAt)) {
        await withCredentialsMasked(blob, async (shown, isMasked) => {
          if (isMasked) await noteOnce(owner, `masked:${output.version}`, maskedFileNote(output.name));
          await attemptShare(owner, share, { title, blob: shown, word: hash });
        });
      }
      await finish(hash);
    });
  }

  async function deliver(output: Output, thread: Share["thread"], tries: Tries): Promise<void> {
    try {
      await upload(output, thread);
    } catch (error) {
      const cause = await causeOfLoss(owner, error, tries);
      await noteOnce(owner, `output:${output.version}`, notUploadedNote(output.name, cause));
      await mark({ [`output:${output.version}`]: DONE });
    }
  }

  /** One forbidden file is waited for, but holds up no other. */
  async function deliverAll(thread: Share["thread"], tries: Tries): Promise<void> {
    let forbidden: unknown;
    for (const output of await list(tries)) {
      const isHistory = output.createdAt * 1000 <= (cache.snapshot.run.adoption?.cut?.through ?? 0);
      if (isHistory || cache.marks.get(`output:${output.version}`) === DONE) continue;
      await deliver(output, thread, tries).catch((error) => {
        if (!isBadKey(error)) throw error;
        forbidden = error;
      });
    }
    if (forbidden) throw forbidden;
  }

  return async () => {
    const { run } = cache.snapshot;
    const after = (isAtBudget(state) ? threadStatus(state, MAIN) : state.threads.get(MAIN)?.turnEnds.at(-1))
      ?.id;
    const card = reconciler.locate(keyOf.runCard);
    const threadTs = card?.threadTs ?? card?.ts;
    if (!reader.ready || !after || after === run.outputsAfter || !threadTs || run.unseen) return undefined;
    if (round?.after !== after) round = { ...round, after, looks: 0, nextAt: 0 };
    if (owner.sharedNow() < round.nextAt) return round.nextAt;

    await deliverAll({ channel: run.channel, threadTs }, round);
    const pause = PAUSES[round.looks++];
    round.nextAt = owner.sharedNow() + (pause ?? 0) * timing.settleMs;
    if (pause) return round.nextAt;
    await cache.change(() => ({ run: { outputsAfter: after } }));
    round = undefined;
    return undefined;
  };
}
