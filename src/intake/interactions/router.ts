/** The one way in for an interaction: parse it, check it, handle it, ack it, and show the person what came of it. */
import { refuse } from "../../operations/access.js";
import type { InForce } from "../../operations/services.js";
import { installationOf } from "../../slack/directory/installation.js";
import { tellPrivately, tryToTell } from "../../slack/privately.js";
import { decodeSlackText } from "../../slack/reading/incoming-text.js";
import { onceName } from "../../store/keys.js";
import { Refusal } from "../../support/errors.js";
import { handBack } from "../../view/hand-back.js";
import { ACCESS } from "../../view/refusals/refusals.js";
import { notDoneForm } from "../../view/replies.js";
import type { VerbTable } from "../commands/verbs.js";
import { type Intake, sentenceFor } from "../context.js";
import { createFormOpener, type FormOpener } from "./form-opener.js";
import {
  byName,
  FieldRefusal,
  type Handler,
  type Handlers,
  type Interaction,
  type Reply,
  recipientOf,
} from "./interaction.js";
import { parseRequest, type Request } from "./payloads.js";

type Ack = (response?: object) => Promise<void>;

/** A request with its handler. `typed` goes back to the person with a refusal. */
interface Route {
  act(intake: Intake): Promise<Reply>;
  opensForm?: boolean;
  typed?: string;
}

/** In Home the card itself will say so, and the second click of a double click deserves no form. */
const SHOWN_IN_PLACE = ["settled", "voted"];
/** The fields under which a form shows a refusal that is about none in particular. */
const MAIN_FIELDS = ["text", "prompt", "budget", "verdict"];

export function interactions(
  inForce: InForce<Intake>,
  all: Handlers[],
  verbs: VerbTable,
): (body: unknown, ack: Ack) => Promise<void> {
  const buttons = byName(all.map((each) => each.buttons));
  const forms = byName(all.map((each) => each.forms));
  const shortcuts = byName(all.map((each) => each.shortcuts));

  function routeOf(request: Request): Route | undefined {
    const { kind, name, from } = request;
    if (kind === "verb") {
      const { handle, handsBack } = verbs.find(name, request.typed);
      return routeTo(handle, from, { typed: handsBack ? from.value : "" });
    }
    if (kind === "shortcut") return routeTo(shortcuts.get(name), from);
    if (kind === "form") return routeTo(forms.get(name), from);
    const { handle, opensForm } = buttons.get(name) ?? {};
    return routeTo(handle, from, { opensForm });
  }

  return async (body, ack) => {
    const request = parseRequest(body);
    const route = request && routeOf(request);
    if (!route) return;

    const intake = inForce();
    const { kind, name, from } = request;
    // Help needs no Redis, and so works in an outage.
    const isHelp = kind === "verb" && ["", "help"].includes(name);
    const act = async (): Promise<Reply> =>
      isHelp || (await isGenuine(intake, from, body)) ? route.act(intake) : undefined;

    if (kind === "form") return answerForm(intake, from, act, ack);
    await answer(intake, from, { ...route, act }, ack);
    if (kind === "button") for (const { afterPress } of all) await afterPress?.(intake, from, name);
  };
}

function routeTo<From>(
  handle: Handler<From> | undefined,
  from: From,
  how?: Omit<Route, "act">,
): Route | undefined {
  return handle && { ...how, act: (intake) => handle(intake, from) };
}

/** False for a request that we have seen before. One from another workspace is refused and recorded. */
async function isGenuine(intake: Intake, { actor, triggerId }: Interaction, body: unknown): Promise<boolean> {
  const [isNew, home] = await Promise.all([
    intake.directory.first(onceName.trigger(triggerId)),
    intake.people.identity(),
  ]);
  const installation = installationOf(body);
  if (isNew && !(installation && [home.team_id, home.enterprise_id].includes(installation))) {
    await refuse(intake, {}, actor.id, `another workspace (${installation})`, ACCESS.otherWorkspace);
  }
  return isNew;
}

async function answer(intake: Intake, from: Interaction, route: Route, ack?: Ack): Promise<void> {
  const { view } = from;
  const form = createFormOpener(intake, from.triggerId, view?.type === "modal" ? view.id : undefined);
  const patiently = (work: Promise<Reply>): Promise<Reply> => (route.opensForm ? form.during(work) : work);
  try {
    let reply = await patiently(route.act(intake)).finally(ack);
    while (reply) {
      await show(intake, from, form, reply);
      reply = reply.after && (await patiently(reply.after()));
    }
  } catch (error) {
    if (view?.type === "home" && error instanceof Refusal && SHOWN_IN_PLACE.includes(error.code)) return;
    const sentence = sentenceFor(intake, error);
    // Someone who has closed the form must still learn that nothing was done.
    if ((view || form.isUsed) && (await form.show(notDoneForm(sentence)).catch(() => false))) return;
    await tellPrivately(
      intake.slack,
      recipientOf(from),
      handBack(sentence, decodeSlackText(route.typed ?? "")),
    );
  }
}

/** The ack itself replaces the form or shows its errors. Slow work goes on as it does after a press in that form. */
async function answerForm(
  intake: Intake,
  from: Interaction,
  act: () => Promise<Reply>,
  ack: Ack,
): Promise<void> {
  let reply: Reply;
  try {
    reply = await act();
  } catch (error) {
    return ack(formRefusal(intake, from, error));
  }
  await ack(replacementFor(reply));
  if (reply?.after) await answer(intake, from, { act: reply.after });
}

async function show(
  intake: Intake,
  from: Interaction,
  form: FormOpener,
  reply: NonNullable<Reply>,
): Promise<void> {
  const to = recipientOf(from);
  if (reply.say) await tryToTell(intake, to, reply.say);
  if (!reply.form) return;
  await form.show(reply.form).catch((error) => {
    if (!reply.instead || !to.channel) throw error;
    return tellPrivately(intake.slack, { ...to, isSecret: true }, reply.instead());
  });
}

function replacementFor(reply: Reply): object | undefined {
  return reply?.form && { response_action: "update", view: reply.form };
}

/** An error under a field leaves the form open with everything that was typed. */
function formRefusal(intake: Intake, { answers }: Interaction, error: unknown): object | undefined {
  const sentence = sentenceFor(intake, error);
  const field = error instanceof FieldRefusal ? error.field : MAIN_FIELDS.find((name) => name in answers);
  if (!field) return replacementFor({ form: notDoneForm(sentence) });
  const plain = decodeSlackText(sentence, intake.people.knownName).replaceAll("`", "");
  return { response_action: "errors", errors: { [field]: plain } };
}
