import { z } from "zod";
import { personActor } from "../../operations/actor.js";
import { COMMAND_ACTION, commandIn } from "../../view/help.js";
import { parseCommand } from "../commands/command-line.js";
import type { Interaction, Invocation } from "./interaction.js";

/** An interaction, and the name that its handler goes by. */
export type Request =
  | { kind: "verb"; name: string; from: Invocation; typed: string }
  | { kind: "shortcut"; name: string; from: Invocation }
  | { kind: "button" | "form"; name: string; from: Interaction };

const id = z.object({ id: z.string() });
const option = z.object({ value: z.string() });

const answerSchema = z
  .object({
    value: z.string().nullish(),
    selected_option: option.nullish(),
    selected_options: z.array(option).nullish(),
  })
  .transform((each) => each.value ?? each.selected_option?.value ?? each.selected_options?.[0]?.value ?? "");

/** Each field is a block of its own, with one element. */
const fieldSchema = z.record(z.string(), answerSchema).transform((block) => Object.values(block)[0] ?? "");

const viewSchema = z.object({
  id: z.string(),
  type: z.string(),
  callback_id: z.string().catch(""),
  blocks: z.array(z.object({ elements: z.array(option).catch([]) })).catch([]),
  private_metadata: z.string().catch(""),
  state: z.object({ values: z.record(z.string(), fieldSchema) }).catch({ values: {} }),
});

const interactive = z.object({
  user: id,
  trigger_id: z.string(),
  response_url: z.string().optional(),
  channel: id.optional(),
  container: z.object({ message_ts: z.string().optional(), thread_ts: z.string().optional() }).optional(),
  message: z.object({ ts: z.string().optional(), thread_ts: z.string().optional() }).optional(),
  view: viewSchema.optional(),
});

function interactionOf(payload: z.output<typeof interactive>, value: string): Interaction {
  const { container, message, view } = payload;
  const messageTs = container?.message_ts ?? message?.ts;
  const threadTs = message?.thread_ts ?? container?.thread_ts;
  const values = view?.blocks.flatMap(({ elements }) => elements.map((each) => each.value)) ?? [];
  return {
    actor: personActor(payload.user.id),
    triggerId: payload.trigger_id,
    value,
    answers: view?.state.values ?? {},
    channel: payload.channel?.id,
    messageTs,
    // A message that heads a thread names itself, and is in the channel.
    threadTs: threadTs === messageTs ? undefined : threadTs,
    responseUrl: payload.response_url,
    view: view && { id: view.id, type: view.type, metadata: view.private_metadata, values },
  };
}

function commandOf(typed: string, from: Omit<Invocation, "value">): Request {
  const { verb, rest } = parseCommand(typed);
  return { kind: "verb", name: verb, typed, from: { ...from, value: rest } };
}

/** Any command's name is taken, so that a workspace where `/agent` is in use can choose another in the manifest. */
const commandSchema = z
  .object({
    command: z.string(),
    text: z.string(),
    user_id: z.string(),
    channel_id: z.string(),
    trigger_id: z.string(),
    response_url: z.string(),
  })
  .transform(
    ({ text, user_id: user, channel_id: channel, trigger_id: triggerId, response_url: responseUrl }) =>
      commandOf(text, { actor: personActor(user), triggerId, answers: {}, channel, responseUrl }),
  );

const pressSchema = interactive
  .extend({
    type: z.literal("block_actions"),
    actions: z.tuple([
      z.object({ action_id: z.string(), value: z.string().catch(""), selected_option: option.nullish() }),
    ]),
  })
  .transform((press): Request => {
    const [{ action_id, selected_option, ...button }] = press.actions;
    const from = interactionOf(press, (selected_option ?? button).value);
    // Buttons that come in rows have a suffix, since an id may stand only once in a block.
    const name = action_id.replace(/:.*/s, "");
    return name === COMMAND_ACTION && from.channel
      ? commandOf(commandIn(from.value), { ...from, channel: from.channel })
      : { kind: "button", name, from };
  });

const submissionSchema = interactive
  .extend({ type: z.literal("view_submission"), view: viewSchema })
  .transform(
    (form): Request => ({
      kind: "form",
      name: form.view.callback_id,
      from: interactionOf(form, form.view.private_metadata),
    }),
  );

const shortcutSchema = interactive
  .extend({ type: z.literal("message_action"), callback_id: z.string(), channel: id })
  .transform(
    (use): Request => ({
      kind: "shortcut",
      name: use.callback_id,
      from: { ...interactionOf(use, ""), channel: use.channel.id },
    }),
  );

const requestSchema = z.union([pressSchema, commandSchema, submissionSchema, shortcutSchema]);

/** Undefined for anything else that Slack sends. */
export function parseRequest(body: unknown): Request | undefined {
  return requestSchema.safeParse(body).data;
}
