import { impossible } from "../errors.js";
import type { Message } from "../messages.js";
import type { Workspace } from "../workspace.js";
import { APP, type Person } from "../world.js";

const EMOJI_NAME = /^[a-z0-9_+-]+(::skin-tone-[2-6])?$/;

/** Each resolves once Slack has tried to tell the app. Names go without their colons. */
export interface Reactions {
  react(message: Message, name: string): Promise<void>;
  unreact(message: Message, name: string): Promise<void>;
}

export function createReactions(workspace: Workspace, person: Person): Reactions {
  const { world, messages, delivery, changes } = workspace;

  async function change(
    type: "reaction_added" | "reaction_removed",
    message: Message,
    name: string,
  ): Promise<void> {
    const channel = world.channels.get(message.channel);
    if (!channel?.members.has(person.id) || channel.archived || message.deleted || message.onlyFor)
      impossible(`${person.name} cannot react to that message`);
    if (!EMOJI_NAME.test(name)) impossible(`"${name}" is not the name of an emoji`);
    const isAdding = type === "reaction_added";
    const reaction = message.reactions.find((each) => each.name === name) ?? { name, users: [] };
    if (reaction.users.includes(person.id) === isAdding)
      impossible(`${person.name} has ${isAdding ? "already" : "not"} reacted with :${name}:`);

    reaction.users = isAdding
      ? [...reaction.users, person.id]
      : reaction.users.filter((id) => id !== person.id);
    message.reactions = [...new Set([...message.reactions, reaction])].filter(
      ({ users }) => users.length > 0,
    );
    changes.announce();
    if (!channel.members.has(APP.userId)) return;
    const event = {
      type,
      user: person.id,
      reaction: name,
      item: { type: "message", channel: channel.id, ts: message.ts },
      // A webhook's message has no user.
      item_user: message.subtype === "bot_message" ? undefined : message.user,
      event_ts: messages.nextTs(),
    };
    await delivery.publish(event, { name: type, scope: "reactions:read", extShared: channel.extShared });
  }

  return {
    react: (message, name) => change("reaction_added", message, name),
    unreact: (message, name) => change("reaction_removed", message, name),
  };
}
