/** An alert's life: it fires, changes, resolves and may return. */
import { type Alert, HOUR_MS } from "./alert.js";
import { isWithin } from "./sameness.js";
import type { Identity, Sighting } from "./sighting.js";
import type { Misfit } from "./triggers.js";

const KEPT = { known: 500, messages: 50, threads: 10 };

export interface AlertFacts {
  /** Why the trigger does not take the message, if it does not. */
  misfit: Misfit | undefined;
  /** How the alert's latest run stands. One that is `waiting` has stopped for a person or for news. */
  run: "open" | "waiting" | "over";
  /** Whether that run has called `wait`, and so has asked to hear of any change. */
  awaitsNews: boolean;
  cooldownMs: number;
  /** Whether the trigger has started all the turns that it may this hour. */
  isCapped: boolean;
}

export type Ignored = Misfit | "aside" | "unchanged" | "no-run" | "outdated";

export type AlertStep =
  | { do: "start" }
  /** Without `needsTurn`, the agent hears with its next. */
  | { do: "update"; kind: "changed" | "returned"; needsTurn: boolean }
  | { do: "count" }
  | { do: "resolve" }
  | { do: "ignore"; why: Ignored };

export function needsTurn(step: AlertStep): boolean {
  return step.do === "start" || (step.do === "update" && step.needsTurn);
}

function ignore(why: Ignored): AlertStep {
  return { do: "ignore", why };
}

export function nextForAlert(alert: Alert | undefined, sighting: Sighting, facts: AlertFacts): AlertStep {
  const { misfit, run, awaitsNews, cooldownMs, isCapped } = facts;
  const { kind, state, at } = sighting;
  if (state === "resolved") {
    if (!alert?.heardAt) return ignore("no-run");
    return isOutdated(alert, sighting) ? ignore("outdated") : { do: "resolve" };
  }
  if (isAside(alert, sighting)) return ignore("aside");
  if (!alert?.heardAt) return misfit ? ignore(misfit) : { do: "start" };

  const hasReturned = alert.stage.kind === "resolved" && !isOutdated(alert, sighting);
  const isNews =
    hasReturned || !isWithin(sighting.claims, alert.known) || !isWithin(sighting.tone, alert.tone);
  const isDue = isNews || (alert.isOwed && !isCapped);
  const update = { do: "update", kind: hasReturned ? "returned" : "changed", needsTurn: true } as const;
  if (misfit) {
    if (run === "over" || misfit === "other-trigger") return ignore(misfit);
    if (isDue && awaitsNews && misfit !== "paused") return update;
    return isNews ? { ...update, needsTurn: false } : ignore(misfit);
  }

  // The cooldown goes by the messages' own times, so that those found after an outage fare as they would have.
  const since = Math.max(alert.heardAt, hasReturned ? alert.stage.at : 0);
  if (kind === "post" && run !== "waiting" && Math.abs(at - since) >= cooldownMs) return { do: "start" };
  if (isDue) return run === "over" ? { do: "start" } : update;
  return kind === "edit" ? ignore("unchanged") : { do: "count" };
}

/** Messages can reach us out of order. And Opsgenie closes each number apart, while the latest may still be open. */
function isOutdated({ stage, serial }: Alert, sighting: Sighting): boolean {
  const isOlderSerial = sighting.state === "resolved" && Number(sighting.serial) < Number(serial);
  return sighting.at < stage.at || isOlderSerial;
}

/** A sender also posts notes and acknowledgements, and touches up old messages. None of that says that an alert fires. */
function isAside(alert: Alert | undefined, { ts, kind, state, subject }: Sighting): boolean {
  const isFollowed = !!alert?.heardAt && alert.stage.kind === "firing";
  if (state === "acknowledged") return kind !== "edit" || !isFollowed;
  if (kind === "edit") return alert?.stage.kind === "resolved" && alert.messages[0] !== ts;
  if (kind !== "reply" || state === "resolved") return false;
  return !alert || !(isFollowed || state === "firing" || subject === alert.subject);
}

function identityOf({ subject, labels, details, words, severities }: Identity): Identity {
  return { subject, labels, details, words, severities };
}

function allSaidIn({ claims, labels, details }: Sighting): string[] {
  return [...claims, ...labels, ...details];
}

function newAlert(sighting: Sighting): Alert {
  const { ts: id, at, serial, tone } = sighting;
  const nothingYet = { known: [], messages: [], threads: [], turns: [], isOwed: false };
  return { ...identityOf(sighting), ...nothingYet, id, stage: { kind: "firing", at }, serial, tone };
}

/** The alert as that of the run which the message's thread has had since `startedAt`. */
export function inThreadOf(alert: Alert | undefined, sighting: Sighting, startedAt: number): Alert {
  const known = alert ?? { ...newAlert(sighting), stage: { kind: "firing", at: startedAt } };
  return { ...known, threads: [sighting.threadTs], heardAt: startedAt };
}

/** The alert once it has said this, whatever comes of that. Undefined if there is nothing to remember. */
export function withSighting(before: Alert | undefined, sighting: Sighting): Alert | undefined {
  const { ts, at, state, subject, tone, serial } = sighting;
  if (isAside(before, sighting) || (!before && state === "resolved")) return undefined;
  const stage = { kind: state === "resolved" ? "resolved" : "firing", at } as const;
  const alert = before ?? newAlert(sighting);
  const messages = [...new Set([ts, ...alert.messages])].slice(0, KEPT.messages);
  if (state === "resolved") return isOutdated(alert, sighting) ? alert : { ...alert, messages, stage };

  const said = allSaidIn(sighting);
  const known = [...new Set([...said, ...alert.known])].slice(0, Math.max(KEPT.known, said.length));
  if (isOutdated(alert, sighting))
    return { ...alert, messages: [...new Set([...alert.messages, ts])].slice(0, KEPT.messages), known };
  const latest =
    subject === alert.subject ? { ...identityOf(sighting), tone: tone.length > 0 ? tone : alert.tone } : {};
  return { ...alert, ...latest, stage, serial: serial ?? alert.serial, messages, known };
}

/** How a start or an update came out. One that `joined` goes with a turn that was already on its way. */
export type Outcome = "turn" | "joined" | "no-turn";

export function afterStep(
  alert: Alert,
  sighting: Sighting,
  step: AlertStep,
  outcome: Outcome,
  now: number,
): Alert {
  if (step.do !== "start" && step.do !== "update") return alert;
  if (outcome === "no-turn") return { ...alert, isOwed: true };
  const turns = [...alert.turns.filter((at) => at > now - HOUR_MS), ...(outcome === "turn" ? [now] : [])];
  const heard = { ...alert, heardAt: Math.max(alert.heardAt ?? 0, sighting.at), isOwed: false, turns };
  if (step.do === "update") return heard;
  const threads = [...alert.threads.filter((ts) => ts !== sighting.threadTs), sighting.threadTs];
  // The new run knows only what this message says.
  return { ...heard, known: allSaidIn(sighting), threads: threads.slice(-KEPT.threads) };
}
