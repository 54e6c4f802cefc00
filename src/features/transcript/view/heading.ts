/** What a transcript takes from our own records, as the session does not know it. */
import { requireSession } from "../../../run/run.js";
import { fileNames, timesOf } from "../../../view/progress/recap.js";
import { costWords, stateWords } from "../../../view/progress/run-state.js";
import { usd, utcTime } from "../../../view/words.js";
import type { Recorded } from "../model.js";
import { inline, name } from "./literal.js";

/** `costCents` is the session's own figure, which the run's may lag. */
export function transcriptHeading(
  snapshot: Recorded,
  costCents: number,
  requester = snapshot.run.requesterName,
): string {
  const { run, isExpired } = snapshot;
  const { origin, summary } = run;
  const times = summary.recap && timesOf(summary.recap);
  const facts = {
    Agent: inline(run.agentName ?? run.agent) + (run.agentVersion ? `, version ${run.agentVersion}` : ""),
    Started: utcTime(run.createdAt),
    Origin: origin.kind !== "person" && `${origin.kind} ${name(origin.name)}`,
    Requester: requester && inline(requester),
    Channel: run.channelName ? `#${inline(run.channelName)}` : run.channel,
    State: isExpired
      ? "Expired. This is what its session and the audit log still have"
      : stateWords(snapshot),
    "Time worked": times?.worked,
    "Time waited for decisions and raises": times?.waited,
    Cost: isExpired
      ? usd(costCents)
      : costWords({ ...summary, costCents: Math.max(costCents, summary.costCents) }),
    Files: summary.recap && fileNames(summary.recap, name),
    Session: name(requireSession(run)),
  };
  const lines = Object.entries(facts).flatMap(([term, value]) => (value ? `- **${term}:** ${value}` : []));
  const legend =
    "What every agent and person did follows in time order. A call with no decision needed none. Times are UTC, and well-known secrets are masked.";
  return `# Transcript of run ${run.id}\n\n${lines.join("\n")}\n\n${legend}\n\n`;
}
