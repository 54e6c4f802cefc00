import { channelPolicy, isBarredAsShared } from "../../policy/channel.js";
import { hasEnded } from "../../run/run.js";
import { unlessFinal } from "../../slack/errors.js";
import { CHANNEL_NOW_SHARED } from "../../view/notes.js";
import type { Loop, Owner } from "../runtime/context.js";
import type { SessionReader } from "./reader.js";
import type { Sender } from "./sender.js";
import { createStopper } from "./stopper.js";

/** Most looks are answered from the cache, which holds Slack's word for a minute. */
const LOOKS_PER_MINUTE = 4;

/** Who can read a run changes while it works, and no event that the app subscribes to says so. */
export interface AudienceCheck {
  /** Whether the run's channel has been looked up by this owner. Until then, the agent is given no more work. */
  isChecked(): boolean;
  /** Whether the channel has become shared with another organisation, which the config does not allow. */
  isBarred(): boolean;
  /** Whether it is known where subagents may be shown. */
  areSubagentsPlaced(): boolean;
  /** A sender on which only an interrupt or a denial goes before the channel has been checked. */
  guarding(sender: Sender): Sender;
  channelLoop: Loop;
  companionLoop: Loop;
}

export function createAudienceCheck(owner: Owner, reader: SessionReader): AudienceCheck {
  const { cache, loops, people, timing } = owner;
  const stopper = createStopper(owner);
  let channel: { isShared: boolean } | undefined;
  let isCompanionChecked = false;

  const isBarred = (): boolean =>
    !!channel && isBarredAsShared(channelPolicy(owner.inForce().config, cache.snapshot.run), channel);

  function periodically(look: () => Promise<void>): () => Promise<number> {
    let nextAt = 0;
    return async () => {
      if (owner.sharedNow() < nextAt) return nextAt;
      await look();
      nextAt = owner.sharedNow() + timing.minuteMs / LOOKS_PER_MINUTE;
      return nextAt;
    };
  }

  const lookAtChannel = periodically(async () => {
    const isShared = !!(await people.channel(cache.snapshot.run.channel))?.isShared;
    if (isShared !== channel?.isShared) loops.tick();
    channel = { isShared };
  });

  /** A subagent repeats what it is told, so everyone in the companion channel must be able to see the run's own. */
  const lookAtCompanion = periodically(async () => {
    const { channel: own, companion = "" } = cache.snapshot.run;
    const isSafe = await people
      .channel(own)
      .then((found) => found?.isPublic && people.hasOnlyMembers(companion))
      .catch(unlessFinal);
    if (!isSafe) await cache.change(() => ({ run: { companion: undefined } }));
    if (!isCompanionChecked) loops.tick();
    isCompanionChecked = true;
  });

  return {
    isChecked: () => !!channel,
    isBarred,
    areSubagentsPlaced: () => isCompanionChecked || !cache.snapshot.run.companion,

    guarding: (sender) => ({
      ...sender,
      async send(id, event, options) {
        const addsNoWork = event.type === "user.interrupt" || ("result" in event && event.result === "deny");
        // In a barred channel, a Stop is about to turn what is unsent into a denial.
        const mustWait = !channel || (isBarred() && stopper.isDue());
        if (mustWait && !addsNoWork) return { kind: "later", atMs: owner.sharedNow() + timing.settleMs };
        return sender.send(id, event, options);
      },
    }),

    async channelLoop() {
      if (hasEnded(cache.snapshot.run)) return undefined;
      const nextAt = await lookAtChannel();
      if (isBarred() && reader.ready && stopper.isDue())
        await stopper.stop({ text: CHANNEL_NOW_SHARED, outcome: "channel shared with another organisation" });
      return nextAt;
    },

    companionLoop: async () => (cache.snapshot.run.companion ? lookAtCompanion() : undefined),
  };
}
