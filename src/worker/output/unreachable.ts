import { toldOfUnreachable } from "../../policy/unattended.js";
import { mergeChanges } from "../../run/change.js";
import { note } from "../../run/inbox.js";
import { hasEnded, sessionOf } from "../../run/run.js";
import { keyOf } from "../../session/state.js";
import { codeOf, troubleOf } from "../../slack/errors.js";
import type { Item } from "../../view/item.js";
import { START_FAILED, unreachableNote } from "../../view/notes.js";
import type { Pass } from "../runtime/context.js";
import { failStart } from "../session/start.js";
import { ownStop } from "../session/stopper.js";

/** What follows when Slack will not take an item. Mostly nothing: the rest of the run goes on without it. */
export async function afterRefusedItem(pass: Pass, item: Item, error: unknown): Promise<void> {
  const { cache, reconciler, people, config } = pass;
  const { run } = cache.snapshot;
  const code = codeOf(error) ?? "";
  if (!sessionOf(run) && item.key === keyOf.runCard && !reconciler.locate(item.key)) {
    return failStart(pass, START_FAILED.cannotPost(run, code, (await people.identity()).user_id));
  }
  if (troubleOf(error) !== "unreachable") return;

  // A thread that was finished in the companion channel stays there, wherever the view now puts it.
  const thread = reconciler.locate(item.where.underKey ?? "");
  if (thread && thread.channel !== item.where.channel) return;

  await cache.change((snapshot) => {
    const { run } = snapshot;
    if (item.where.channel === run.companion) return { run: { companion: undefined } };
    if (item.where.channel !== run.channel || run.unseen || hasEnded(run)) return undefined;
    // Nobody can watch it or decide for it any more, so it must not go on working.
    const text = unreachableNote(run, code, config.console_url);
    const told = toldOfUnreachable(config, run);
    return mergeChanges([
      {
        run: { unseen: true },
        put: told.map((to) => note(`unseen:${pass.sharedNow()}:${to}`, text, { to, urgent: true })),
        audit: [{ action: "stop", who: "switchboard", outcome: `channel unreachable (${code})` }],
      },
      ownStop(snapshot, pass.clock),
    ]);
  });
}
