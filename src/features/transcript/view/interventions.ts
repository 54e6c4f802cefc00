/** What people and rules did to a run. The session knows neither who nor when, so these come from our records. */
import { type CallRecord, cancelledBy, decisionOf } from "../../../run/calls/call.js";
import { safe } from "../../../view/blocks.js";
import { settledLine } from "../../../view/requests/request.js";
import { mention } from "../../../view/words.js";

/** One of the run's entries in the audit log. */
export interface Logged {
  atMs: number;
  action: string;
  who: string;
  outcome: string;
  call?: string;
  tool?: string;
}

export interface Intervention {
  atMs: number;
  /** Escaped mrkdwn. */
  words: string;
  /** The call that it decides, or the subagent's thread that it acts on. */
  call?: string;
  thread?: string;
  /** The reason for a denial. */
  reason?: string;
}

/** These tell of nothing that happened to the run. */
const UNTOLD = ["transcript", "refusal", "start", "read"];

/** In time order. */
export function interventionsOf(log: Logged[], records: CallRecord[]): Intervention[] {
  const stops = log.filter(({ action }) => action === "stop" || action === "close");
  const lastVotes = new Map(
    log.filter(({ action }) => action === "vote").map(({ call, atMs }) => [call, atMs]),
  );
  const recorded = new Set<string | undefined>(records.map(({ call }) => call));
  const allowedAlone = new Set(
    records.flatMap((record) => {
      const { result, by = [] } = decisionOf(record) ?? {};
      return result === "allow" && by.length === 1 ? `${record.call} ${by[0]}` : [];
    }),
  );
  /** An entry is left out if the call's record, or the vote that completed an Allow, says the same. */
  function isTold({ action, outcome, call, who }: Logged): boolean {
    if (action === "vote") return !allowedAlone.has(`${call} ${who}`);
    if (action === "decision" || action === "expiry")
      return !recorded.has(call) && !(isPerson(who) && outcome === "allow");
    return !UNTOLD.includes(action) && outcome !== "used";
  }
  const decisions = records.flatMap((record) => decisionIn(record, stops, lastVotes.get(record.call)));
  return [...log.filter(isTold).map(interventionIn), ...decisions].sort((a, b) => a.atMs - b.atMs);
}

function interventionIn({ atMs, action, who, outcome, call, tool = "" }: Logged): Intervention {
  const actor = actorOf(who);
  const [kind, thread] = outcome.split(" ");
  const detail = outcome.replace(/\S+/g, (word) => (isPerson(word) ? mention(word) : safe(word)));
  switch (action) {
    case "vote":
      return { atMs, call, words: `☑️ ${actor} ${kind === "consent" ? "consents" : "approves"}` };
    case "decision":
      return { atMs, call, words: `${actor} decides: ${detail}` };
    case "expiry":
      return { atMs, call, words: "⌛ Nobody decided in time" };
    case "allowance":
      return { atMs, words: `${actor} allows ${safe(tool)} for the rest of the run` };
    case "revoke":
      return { atMs, words: `${actor} revokes the allowance for ${safe(tool)}` };
    case "budget":
      return { atMs, words: `▶️ ${actor} asks to raise the budget from ${detail}` };
    case "takeover":
      return { atMs, words: `${actor} takes the run over ${detail}` };
    case "alert":
      return { atMs, words: `${kind === "resolved" ? "🟢" : "🔺"} The alert has ${detail}` };
    case "wake":
      return { atMs, words: `⏰ ${actor} wakes the agent${isPerson(who) ? "" : ` (${detail})`}` };
    case "share":
      return { atMs, words: `${actor} ${detail}` };
    case "close":
      return { atMs, words: `⏹️ ${actor} closes the ${detail}` };
    case "stop":
      if (kind === "stop-thread") return { atMs, thread, words: `⏹️ ${actor} stops` };
      if (kind === "archive-thread") return { atMs, thread, words: `📦 ${actor} asks to archive` };
      if (kind === "run" || kind === "workflow") return { atMs, words: `⏹️ ${actor} stops the ${detail}` };
      return { atMs, words: `⏹️ ${actor} stops the run: ${detail}` };
    default:
      return { atMs, words: `${actor}, ${safe(action)}: ${detail}` };
  }
}

function decisionIn(record: CallRecord, stops: Logged[], lastVoteAt = 0): Intervention[] {
  const { call, openedAt } = record;
  const decision = decisionOf(record);
  if (!decision || decision.via === "backend") return [];
  if (decision.via !== "stop") {
    const reason = decision.result === "deny" && decision.via !== "expiry" ? decision.text : undefined;
    // The vote that completes it is logged a moment after it is timed.
    return [{ atMs: Math.max(decision.at, lastVoteAt), call, words: settledLine(record), reason }];
  }
  if (!cancelledBy(record)) return [];
  // A Stop is timed when it is typed, but cancels a call only once it is recorded.
  const distance = ({ atMs }: Logged): number => Math.abs(atMs - decision.at);
  const [stop] = stops.toSorted((a, b) => distance(a) - distance(b));
  return [{ atMs: Math.max(stop?.atMs ?? decision.at, openedAt), call, words: "Cancelled" }];
}

function isPerson(id: string): boolean {
  return /^[UW][A-Z0-9]{4,}$/.test(id);
}

function actorOf(who: string): string {
  if (isPerson(who)) return mention(who);
  return { operator: "The operator", switchboard: "Switchboard" }[who] ?? safe(who);
}
