import { note, stopBy } from "../../run/commands.js";
import { keyOf } from "../../session/state.js";
import { codeOf, troubleOf } from "../../slack/errors.js";
import { safe } from "../../view/blocks.js";
import type { Item } from "../../view/item.js";
import { mention } from "../../view/words.js";
import type { Owner } from "../runtime/context.js";
import { failStart } from "../session/start.js";

/** What follows when Slack will not take an item. Mostly nothing: the rest of the run goes on without it. */
export async function afterRefusal(owner: Owner, item: Item, error: unknown): Promise<void> {
  const { cache, reconciler, people, config } = owner;
  const { run } = cache.snapshot;
  const code = codeOf(error);
  if (!run.session && item.key === keyOf.runCard && !reconciler.locate(item.key)) {
    const bot = mention((await people.identity()).user_id);
    return failStart(
      owner,
      `I cannot post in <#${run.channel}> (${safe(code ?? "")}). Type \`/invite\` and ${bot} there, then try again.`,
    );
  }
  if (troubleOf(error) !== "unreachable") return;

  // A thread that was finished in the companion channel stays there, wherever the view now puts it.
  const thread = reconciler.locate(item.where.underKey ?? "");
  if (thread && thread.channel !== item.where.channel) return;

  await cache.change(({ run }) => {
    if (item.where.channel === run.companion) return { run: { companion: undefined } };
    if (item.where.channel !== run.channel || run.unseen || run.ended) return undefined;
    // Nobody can watch it or decide for it any more, so it must not go on working.
    const text =
      `⏹️ I can no longer post in <#${run.channel}> (${safe(code ?? "")}), so I have stopped your run “${safe(run.prompt)}”. ` +
      `Invite me back and reply in its thread to go on, or see it in the <${config.console_url}/${run.session}|Console ↗>.`;
    return {
      run: { unseen: true },
      put: [stopBy("Switchboard"), note(`unseen:${Date.now()}`, text, { to: run.requester, urgent: true })],
      audit: [{ action: "stop", who: "switchboard", outcome: `channel unreachable (${code})` }],
    };
  });
}
