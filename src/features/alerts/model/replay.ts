/** What a trigger would make of a channel's messages, if each run ended at once. */
import { type Alert, turnsWithinHour } from "./alert.js";
import { type AlertStep, afterStep, needsTurn, nextForAlert, withSighting } from "./alert-steps.js";
import { alertsOf } from "./sameness.js";
import { type Post, type Sighting, sightingOf } from "./sighting.js";
import { misfitOf, type Trigger } from "./triggers.js";

export interface Verdict {
  sighting: Sighting;
  step: AlertStep;
  /** It needed a turn, and the hour's were used up. */
  isCapped: boolean;
  /** The alert that it is about, as that stood before. */
  alert: Alert | undefined;
}

/** `posts` come oldest first, each with the triggers that list its sender. */
export function replay(trigger: Trigger, posts: { post: Post; triggers: Trigger[] }[]): Verdict[] {
  const alerts = new Map<string, Alert>();
  return posts.map(({ post, triggers }) => {
    const sighting = sightingOf(post, trigger);
    const isCapped = turnsWithinHour([...alerts.values()], post.at) >= trigger.max_per_hour;
    const misfit = misfitOf(trigger, triggers, post.texts);
    const facts = {
      misfit,
      isCapped,
      run: "open",
      awaitsNews: false,
      cooldownMs: trigger.cooldown_ms,
    } as const;

    function advance(alert: Alert | undefined): Verdict {
      const step = nextForAlert(alert, sighting, facts);
      const seen = withSighting(alert, sighting);
      const outcome = needsTurn(step) && !isCapped ? "turn" : "no-turn";
      if (seen) alerts.set(seen.id, afterStep(seen, sighting, step, outcome, post.at));
      return { sighting, step, alert, isCapped: isCapped && needsTurn(step) };
    }
    const verdicts = alertsOf([...alerts.values()], sighting).map(advance);
    return verdicts.find(({ step }) => step.do !== "ignore") ?? verdicts[0] ?? advance(undefined);
  });
}
