/** Which of the alerts that a trigger remembers a message is about. In doubt, none. */
import type { Alert } from "./alert.js";
import type { Identity, Sighting } from "./sighting.js";

/** This bounds the cost of comparing two messages line by line. Past it, they count as different alerts. */
const MOST_PAIRS = 2_500;

export function isWithin(part: string[], whole: string[]): boolean {
  const all = new Set(whole);
  return part.every((each) => all.has(each));
}

function latest(alerts: Alert[]): Alert[] {
  return alerts.toSorted((a, b) => b.stage.at - a.stage.at).slice(0, 1);
}

/** The one that shares most words with the message, unless another shares as many. */
function closest(alerts: Alert[], { words }: Sighting): Alert[] {
  const said = new Set(words);
  const scores = alerts.map((alert) => alert.words.filter((word) => said.has(word)).length);
  const best = alerts.filter((_, at) => scores[at] === Math.max(...scores));
  return best.length === 1 ? best : [];
}

/** Whether the message's part of a group is within what the alert has had, or has grown from it. */
function isSameGroup(alert: Alert, sighting: Sighting): boolean {
  const isNested = (part: "labels" | "details"): boolean =>
    isWithin(sighting[part], alert.known) || isWithin(alert[part], sighting[part]);
  return alert.subject === sighting.subject && isNested("labels") && isNested("details");
}

function withMessage(alerts: Alert[], ts: string): Alert[] {
  return latest(alerts.filter(({ messages, threads }) => messages.includes(ts) || threads.includes(ts)));
}

function withSerial(alerts: Alert[], { serial }: Sighting): Alert[] {
  return latest(alerts.filter((alert) => serial && alert.serial === serial));
}

function firstFound(...lists: Alert[][]): Alert[] {
  return lists.find((list) => list.length > 0) ?? [];
}

/** A resolution may be about several. Any other message is about one at most. */
export function alertsOf(alerts: Alert[], sighting: Sighting): Alert[] {
  const edited = sighting.kind === "edit" ? withMessage(alerts, sighting.ts) : [];
  const inThread = withMessage(alerts, sighting.threadTs);
  const same = alerts.filter((alert) => isSameGroup(alert, sighting));
  if (sighting.state === "resolved") return firstFound(edited, resolvedBy(sighting, alerts, same, inThread));
  const isRepeated = (alert: Alert): boolean => isWithin(sighting.claims, alert.known);
  return firstFound(
    edited,
    sighting.state === "acknowledged" ? withSerial(alerts, sighting) : [],
    latest(same.filter((alert) => inThread.includes(alert) || isRepeated(alert))),
    inThread,
    latest(same),
  );
}

/** To call the wrong alert resolved is worse than to miss a resolution, so each way is tried only if the surer ones fail. */
function resolvedBy(sighting: Sighting, alerts: Alert[], same: Alert[], inThread: Alert[]): Alert[] {
  const { serial, subject, words, isStateInTitle, hasLastingTitle } = sighting;
  const titled = alerts.filter((alert) => alert.subject === subject);
  const isUncontradicted = (alert: Alert): boolean => !contradicts(sighting, alert);
  const isCovered = (alert: Alert): boolean =>
    partsOf(alert).length > 0 && isWithin(partsOf(alert), partsOf(sighting));
  const isReworded = (alert: Alert): boolean =>
    alert.stage.kind === "firing" && (isWithin(words, alert.words) || isWithin(alert.words, words));
  if (serial) return firstFound(withSerial(alerts, sighting), inThread, closest(same, sighting));
  return firstFound(
    same.filter(isCovered),
    inThread.filter(isUncontradicted),
    closest(same, sighting),
    // Its body is another text, and no other alert has had this title.
    isStateInTitle && titled.length === 1 ? titled.filter(isUncontradicted) : [],
    // It is a sentence of its own, such as "checkout: all clear".
    titled.length === 0 && !hasLastingTitle ? closest(alerts.filter(isReworded), sighting) : [],
  );
}

function partsOf({ labels, details }: Identity): string[] {
  return [...labels, ...details];
}

/** The lines that only the first has, in words. */
function ownLines(own: Identity, other: Identity): string[][] {
  const linesOf = ({ subject, labels, details }: Identity): string[] => [
    subject,
    labels.join(" "),
    ...details,
  ];
  const shared = new Set(linesOf(other));
  return linesOf(own).flatMap((line) => (line && !shared.has(line) ? [line.split(" ")] : []));
}

/** Whether one says of `db-2` or of a warning what the other says of `db-1` or of something critical. */
function contradicts(a: Identity, b: Identity): boolean {
  if (b.severities.length > 0 && !isWithin(a.severities, b.severities)) return true;
  const [ofA, ofB] = [ownLines(a, b), ownLines(b, a)];
  return (
    ofA.length * ofB.length > MOST_PAIRS || ofA.some((one) => ofB.some((other) => isParallel(one, other)))
  );
}

function isParallel(one: string[], other: string[]): boolean {
  const alike = one.filter((word, at) => word === other[at]).length;
  return one.length === other.length && one.length - alike <= Math.max(1, alike);
}
