import { personActor } from "../../operations/actor.js";
import { settingsIn } from "../../operations/place.js";
import { tryToTell } from "../../slack/privately.js";
import { formOffer } from "../../view/help.js";
import type { Verbs } from "../context.js";
import { byName, type Handler, type Invocation, type Verb } from "../interactions/interaction.js";
import type { IntakeParts } from "../parts.js";
import { helpFor, offerFor } from "./help.js";

export interface VerbTable extends Verbs {
  /** What answers `/agent` with this first word, whether or not it is a verb. */
  find(word: string, typed: string): Verb;
}

export function createVerbs(parts: IntakeParts[]): VerbTable {
  const entries = parts.flatMap(({ help = [] }) => help);
  const help: Handler<Invocation> = async (intake, from) => ({ say: [await helpFor(entries, intake, from)] });
  const verbs = byName([...parts.map((each) => each.verbs), { help: { handle: help } }]);

  return {
    has: (word) => verbs.has(word),
    find: (word, typed) =>
      verbs.get(word || "help") ?? {
        handle: async (intake, { channel }) => ({
          say: offerFor([...verbs.keys()], await settingsIn(intake, channel), word, typed),
        }),
      },
    async answer(intake, word, to) {
      const from = {
        actor: personActor(to.user),
        channel: to.channel,
        triggerId: "",
        value: "",
        answers: {},
      };
      for (let reply = await verbs.get(word)?.handle(intake, from); reply; reply = await reply.after?.())
        await tryToTell(intake, to, [...(reply.say ?? []), ...(reply.form ? [formOffer(word)] : [])]);
    },
  };
}
