/** What a run card says of where its run came from. Escaped mrkdwn. */

import type { Adoption } from "../../run/adoption.js";
import type { Run } from "../../run/run.js";
import { code, dotted, safe } from "../blocks.js";
import { firstFew, plural } from "../words.js";

const ROUND_REPEATS = [10_000, 5_000, 2_000, 1_000, 500, 200, 100, 50, 20, 10];
const GAPS = { listed: 3, chars: 200 };

/** Large counts are rounded, or a storm would spend the edits that the whole workspace shares. */
export function repeatsLine({ repeats = 0 }: Run): string | false {
  const passed = ROUND_REPEATS.find((count) => repeats > count);
  return repeats > 0 && `alert repeated ${passed ? `over ${passed} times` : plural(repeats, "time")}`;
}

function adoptedLine({ via, deployment }: Adoption, attacherName: string | undefined): string {
  const source = deployment ? `started by deployment ${code(deployment)}` : "started outside Slack";
  return via === "attach" && attacherName ? `${source}, attached by ${safe(attacherName)}` : source;
}

export function gapLines({ gaps }: Adoption): string[] {
  if (gaps.length === 0) return [];
  // What follows a gap's first sentence is advice for whoever defines the agent.
  const lines = gaps.map((gap) => `• ${safe(gap.replace(/(?<=\.) [A-Z].*/s, ""), GAPS.chars)}`);
  return ["⚠️ *It has tools that the rules cannot hold back.*", ...firstFew(lines, GAPS.listed)];
}

export function originLine({ origin, adoption, requester, requesterName, startedBy }: Run): string {
  const takeover = requesterName && requester !== startedBy && `taken over by ${safe(requesterName)}`;
  if (adoption) return dotted(adoptedLine(adoption, takeover ? undefined : requesterName), takeover);
  if (takeover) return takeover;
  const source =
    origin.kind !== "person" &&
    `${origin.kind === "client" ? "API client" : origin.kind} ${code(origin.name)}`;
  return `started by ${[requesterName && safe(requesterName), source].filter(Boolean).join(" through ")}`;
}
