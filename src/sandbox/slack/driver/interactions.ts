import { z } from "zod";
import { createReader } from "../content/read.js";
import { type Pressable, pressablesOf } from "../content/surface.js";
import { impossible } from "../errors.js";
import type { Message } from "../messages.js";
import type { View } from "../views.js";
import { type Json, messageToWire, viewToWire } from "../wire.js";
import type { Workspace } from "../workspace.js";
import { APP, type Person, TEAM } from "../world.js";
import { describeSurface, hasText, type TextPattern } from "./find.js";
import { type Answers, fillIn } from "./form.js";

const submissionAck = z.discriminatedUnion("response_action", [
  z.strictObject({ response_action: z.undefined().optional() }),
  z.object({ response_action: z.literal("clear") }),
  z.object({ response_action: z.literal("errors"), errors: z.record(z.string(), z.string()) }),
  z.object({ response_action: z.enum(["update", "push"]), view: z.unknown() }),
]);

/** Makes a payload say what no honest client would. */
interface Override {
  value?: string;
  channel?: string;
  team?: string;
  privateMetadata?: string;
}

interface ClickOptions {
  /** Takes the first such button in or after the block that shows this text. */
  near?: TextPattern;
  /** Takes the button in this block. */
  blockId?: string;
  /** Takes the button or option with this value, which outlasts a redraw where a block's id does not. */
  value?: string;
  /** What has been entered in the form so far. */
  answers?: Answers;
  override?: Override;
}

interface Submission {
  /** By the input's label. Empty if the form was accepted. */
  errors: Record<string, string>;
  errorsByBlock: Record<string, string>;
}

/** Each of these rejects if the app does not acknowledge it within three seconds. */
export interface Interactions {
  click(target: Message | View, label: string, options?: ClickOptions): Promise<void>;
  shortcut(message: Message, callbackId: string): Promise<void>;
  /** Fills in the form that is open now, and submits it. */
  submit(answers?: Answers, options?: { override?: Override }): Promise<Submission>;
  closeForm(): Promise<void>;
}

function choiceOf({ element, option }: Pressable, { value }: Override = {}): Json {
  if (element.type === "button")
    return { text: element.text, style: element.style, value: value ?? element.value };
  if (element.type === "feedback_buttons") return { text: option?.text, value: value ?? option?.value };
  return { selected_option: { ...option, value: value ?? option?.value } };
}

export function createInteractions(workspace: Workspace, person: Person): Interactions {
  const { world, messages, views, responses, delivery } = workspace;

  function send(type: string, fields: Json, override: Override = {}): Promise<Json> {
    const { organisation } = workspace.settings;
    // In Slack Connect, a form names the workspace of the person who fills it in.
    const team = override.team ?? ("view" in fields ? person.teamId : TEAM.id);
    return delivery.interact("interactive", {
      type,
      api_app_id: APP.id,
      team: organisation ? null : { id: team, domain: TEAM.domain },
      user: {
        id: person.id,
        username: person.name,
        name: person.name,
        team_id: override.team ?? person.teamId,
      },
      enterprise: organisation ? { id: organisation } : null,
      is_enterprise_install: Boolean(organisation),
      ...fields,
    });
  }

  function channelRef(id: string): Json {
    const { kind, name } = world.channels.get(id) ?? { kind: "public", name: id };
    return { id, name: { public: name, private: "privategroup", dm: "directmessage" }[kind] };
  }

  function inMessage(message: Message, { channel = message.channel }: Override = {}): Json {
    const { ts, threadTs, onlyFor } = message;
    // A snapshot stands for a screen that is out of date; a response still reaches the real message.
    const original = messages.all.findLast((stored) => stored.ts === ts);
    return {
      container: {
        type: "message",
        message_ts: ts,
        channel_id: channel,
        thread_ts: threadTs,
        is_ephemeral: Boolean(onlyFor),
      },
      channel: channelRef(channel),
      message: onlyFor ? undefined : messageToWire(workspace, { ...message, deleted: false }),
      trigger_id: views.issueTrigger(person.id),
      response_url: responses.issueUrl({ user: person.id, channel: message.channel, original }),
    };
  }

  function inView(view: View, values: Json, { privateMetadata, team = TEAM.id }: Override = {}): Json {
    return {
      view: {
        ...viewToWire(view, values),
        app_installed_team_id: team,
        ...(privateMetadata !== undefined && { private_metadata: privateMetadata }),
      },
      trigger_id: views.issueTrigger(person.id, { inModal: view.definition.type === "modal" }),
    };
  }

  function locate(target: Message | View, label: string, { near, blockId, value }: ClickOptions): Pressable {
    const reader = createReader(world);
    const start = near ? target.blocks.findIndex((block) => hasText(reader.block(block), near)) : 0;
    const candidates = pressablesOf(start < 0 ? [] : target.blocks.slice(start));
    return (
      candidates.find(
        (one) =>
          one.label === label &&
          (!blockId || one.block.block_id === blockId) &&
          (value === undefined || valueIn(one) === value),
      ) ??
      impossible(
        `There is no button "${label}"${near ? ` near "${near}"` : ""} in: ${describeSurface(target)}`,
      )
    );
  }

  const openForm = (): View => views.top(person.id) ?? impossible(`${person.name} has no form open`);

  function apply(view: View, ack: Json): Record<string, string> {
    const response = submissionAck.parse(ack);
    if (response.response_action === "errors") return response.errors;
    if (response.response_action === "update") views.update(view, response.view);
    else if (response.response_action === "push") views.stack(person.id, response.view);
    else views.close(view, { all: response.response_action === "clear" });
    return {};
  }

  return {
    async click(target, label, options = {}) {
      const { override, answers = {} } = options;
      const owner = "ts" in target ? target.onlyFor : target.user;
      if (owner && owner !== person.id) impossible(`${person.name} cannot see what only ${owner} was shown`);
      const pressed = locate(target, label, options);
      const { block, element } = pressed;
      const action = {
        type: element.type,
        action_id: element.action_id,
        block_id: block.block_id,
        action_ts: messages.nextTs(),
        ...choiceOf(pressed, override),
      };
      const { values } = fillIn(target.blocks, answers);
      const place =
        "ts" in target
          ? { ...inMessage(target, override), state: { values } }
          : { ...inView(target, values, override), container: { type: "view", view_id: target.id } };
      await send("block_actions", { ...place, actions: [action] }, override);
    },

    async shortcut(message, callbackId) {
      if (person.kind === "outsider") impossible("People from another organisation get no shortcuts");
      await send("message_action", {
        callback_id: callbackId,
        action_ts: messages.nextTs(),
        channel: channelRef(message.channel),
        message: messageToWire(workspace, message),
        message_ts: message.ts,
        trigger_id: views.issueTrigger(person.id),
        response_url: responses.issueUrl({ user: person.id, channel: message.channel }),
      });
    },

    async submit(answers = {}, { override } = {}) {
      const view = openForm();
      const { definition, blocks } = view;
      if (definition.type !== "modal" || !definition.submit)
        impossible(`"${view.title}" has no submit button`);
      const { values, errors } = fillIn(blocks, answers);
      const errorsByBlock =
        Object.keys(errors).length > 0
          ? errors
          : apply(
              view,
              await send(
                "view_submission",
                { ...inView(view, values, override), response_urls: [] },
                override,
              ),
            );
      const byLabel = Object.entries(errorsByBlock).map(([blockId, error]) => {
        const block = blocks.find((one) => one.block_id === blockId);
        if (block?.type !== "input")
          throw new Error(`The app put an error on "${blockId}", which is no input: ${error}`);
        return [block.label.text, error];
      });
      return { errors: Object.fromEntries(byLabel), errorsByBlock };
    },

    async closeForm() {
      const view = openForm();
      const { clear_on_close: all = false, notify_on_close: notify = false } =
        view.definition.type === "modal" ? view.definition : {};
      views.close(view, { all });
      if (notify) await send("view_closed", { view: viewToWire(view), is_cleared: all });
    },
  };
}

function valueIn({ element, option }: Pressable): string | undefined {
  return element.type === "button" ? element.value : option?.value;
}
