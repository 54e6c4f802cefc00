import { parseRunArguments } from "../../intake/commands/command-line.js";
import type { Handler, Invocation } from "../../intake/interactions/interaction.js";
import { Refusal } from "../../support/errors.js";
import { lines } from "../../view/overview.js";
import { type AttachRequest, attachSession } from "./attach.js";
import { ATTACH, attachedLine } from "./view.js";

/** The word that holds a session's id: the id itself, or a link in Slack's wire format, with its label. */
const REFERENCE =
  /<[^<>]*?\b(sesn_[A-Za-z0-9]{1,100})\b[^<>]*>|(?<!\S)\S{0,500}?(?<![A-Za-z0-9])(sesn_[A-Za-z0-9]{1,100})(?![A-Za-z0-9])\S*/;

/** Reads what follows `/agent attach`. `--agent` may stand on either side of the session. */
export function parseAttachArguments(rest: string): Omit<AttachRequest, "channel"> {
  const [reference, linked, bare] = REFERENCE.exec(rest) ?? [];
  const session = linked ?? bare;
  if (!reference || !session) throw new Refusal(ATTACH.usage);
  const flags = parseRunArguments(rest.replace(reference, " "));
  if ("problem" in flags) throw new Refusal(ATTACH.usage);
  const { agent, prompt, repos, ...others } = flags;
  if (prompt.trim() || repos.length > 0 || Object.keys(others).length > 0) throw new Refusal(ATTACH.usage);
  return { session, agent };
}

export const attachCommand: Handler<Invocation> = async (intake, { actor, channel, value }) => {
  const request = { ...parseAttachArguments(value), channel };
  return {
    after: async () => ({ say: [lines([attachedLine(await attachSession(intake, actor, request))])] }),
  };
};
