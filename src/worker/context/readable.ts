import type { Services } from "../../operations/services.js";
import { channelPolicy } from "../../policy/channel.js";
import { mayQuoteThread } from "../../policy/quoting.js";
import type { Run } from "../../run/run.js";
import { isOpenTo } from "../../slack/directory/channels.js";
import { allFresh } from "../../slack/directory/lookup-cache.js";

export type Access = "readable" | "unreadable" | "wider-audience";

/**
 * Whether a channel's messages may go into a run, whose agents can repeat them wherever it is shown. With nobody who
 * asks for them, the `reads` of the run's channel stands for what that person could read.
 */
export function accessTo(
  { config, people }: Pick<Services, "config" | "people">,
  run: Pick<Run, "channel" | "companion">,
  asker: string | undefined,
  channel: string,
): Promise<Access> {
  async function canAskerRead(): Promise<boolean> {
    if (asker) return people.canSee(await people.user(asker), channel);
    return channel === run.channel || !!channelPolicy(config, run).reads?.includes(channel);
  }

  async function mayBeShownIn(place: string): Promise<boolean> {
    const [source, audience] = await Promise.all([people.channel(channel), people.channel(place)]);
    const facts = {
      senderCanRead: true,
      isInRunsChannel: channel === place,
      runIsInSendersDm: !!asker && !!audience?.isDm && (await people.isIn(asker, place)),
      isPublic: !!source && !!audience && isOpenTo(source, audience.workspaces),
      runHasOnlyMembers: false,
    };
    if (mayQuoteThread(facts)) return true;
    // Listing members is expensive, so it is done only where it decides.
    return mayQuoteThread({ ...facts, runHasOnlyMembers: true }) && people.hasOnlyMembers(place);
  }

  return allFresh(async () => {
    if (!(await canAskerRead())) return "unreadable";
    const places = run.companion ? [run.channel, run.companion] : [run.channel];
    return (await Promise.all(places.map(mayBeShownIn))).every(Boolean) ? "readable" : "wider-audience";
  });
}
