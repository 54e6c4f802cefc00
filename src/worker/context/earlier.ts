import { unlessFinal } from "../../slack/errors.js";
import type { Pass } from "../runtime/context.js";
import { joined, type Quoted, remark } from "./quote.js";
import { quoteThread } from "./thread.js";

/** Past this, no older thread is added. */
const ENOUGH_CHARS = 20_000;

/**
 * The latest threads of a DM, oldest first. Nobody asked for them, so their files are only named, and nobody is told
 * what is left out.
 */
export async function quoteEarlier(pass: Pass, latestFirst: string[], beforeMs: number): Promise<Quoted> {
  const { channel } = pass.cache.snapshot.run;
  let earlier = remark("");
  for (const threadTs of latestFirst) {
    if (earlier.text.length > ENOUGH_CHARS) break;
    const thread = await quoteThread(pass, { channel, threadTs, after: "0", beforeMs }).catch(unlessFinal);
    earlier = joined([remark(thread?.text ?? ""), earlier]);
  }
  return earlier;
}
