import type { Message } from "../../../src/sandbox/slack/index.js";
import type { World } from "../../harness/world.js";

/** The files that the app has shared, as text. */
export function sharedFiles({ slack }: World) {
  return slack
    .findMessages()
    .flatMap((message: Message) =>
      message.files.map(({ name, content = [] }) => ({ name, message, text: String(Buffer.from(content)) })),
    );
}

export const TOKEN = `ghp_${"a1".repeat(18)}`;
