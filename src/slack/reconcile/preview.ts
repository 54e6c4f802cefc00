import { EDITS } from "../../pacing/rate-limits.js";
import { PRIORITY } from "../../run/delivery.js";
import { sleep } from "../../support/async.js";
import type { Item } from "../../view/item.js";
import { unlessFinal } from "../errors.js";
import { edit } from "./edit.js";
import type { Message, ReconcileState } from "./state.js";

/** A short answer is finished by then and needs no preview. A finished one waits no longer for an edit. */
const PATIENCE_MS = 1_000;

/** Resolves when a preview is worth posting. Its final text will need an edit, so it waits while those are scarce. */
export async function admitPreview({ slack }: ReconcileState, signal: AbortSignal): Promise<void> {
  await sleep(PATIENCE_MS, signal);
  await slack.pacer.take([EDITS], PRIORITY.progress, signal);
}

/** Edits the final text into its preview's message. False if there is none, or the text must be posted anew. */
export async function replacePreview(state: ReconcileState, item: Item): Promise<boolean> {
  const message = state.messages.get(item.replaces ?? "");
  if (!message) return false;
  const slot = state.slack.pacer.take([EDITS], PRIORITY.answer, AbortSignal.timeout(PATIENCE_MS));
  if (!(await slot.then(() => true).catch(() => false))) return false;

  return message.writing(async () => {
    if (state.messages.get(item.replaces ?? "") !== message) return false;
    // After a refusal the text is posted instead, so the stand-in item takes the blame.
    const hash = await edit(state, message, [{ ...item, key: item.replaces ?? "", role: "preview" }], {
      keys: [item.key],
    });
    if (!hash) return false;
    state.messages.delete(item.replaces ?? "");
    await state.confirm({ ...message.posted, keys: [item.key], hash });
    return true;
  });
}

export async function deletePreview(state: ReconcileState, message: Message): Promise<void> {
  const { slack, ledger, signal } = state;
  const { id, channel, ts } = message.posted;
  await message.writing(async () => {
    const remove = async (): Promise<unknown> => {
      await ledger.save([message.posted]);
      return slack.web.chat.delete({ channel, ts });
    };
    await slack.call("chat.delete", remove, { priority: PRIORITY.answer, signal }).catch(unlessFinal);
    await ledger.remove(id);
  });
}
