import type { Button, KnownBlock } from "@slack/types";
import { z } from "zod";
import type { CallRecord } from "../../run/calls/call.js";
import { ACTION } from "../actions.js";
import { button, excerpt, label, paragraph, quote } from "../blocks.js";
import { reveal } from "../text/escape.js";
import { mask } from "../text/mask.js";

type Question = NonNullable<CallRecord["question"]>;

/** Slack cuts a label near 30 characters, and folds a row after five buttons. */
const LABELLED = { chars: 28, choices: 5 };

/** What one card has room for. */
const ROOM = { questionChars: 2_000, choices: 20, choiceChars: 4_000 };

const inputSchema = z.object({
  question: z.string().trim().min(1),
  choices: z.array(z.union([z.string().trim(), z.number(), z.boolean()]).transform(String)).nullish(),
});

/** As much of an `ask_human` call as a card can show. Undefined if its input is no question. */
export function questionIn(input: unknown): { question: Question; isCut: boolean } | undefined {
  const parsed = inputSchema.safeParse(input).data;
  if (!parsed) return undefined;
  const all = parsed.choices?.filter(Boolean) ?? [];
  const choices = all
    .slice(0, ROOM.choices)
    .filter((_, index) => all.slice(0, index + 1).join("").length <= ROOM.choiceChars);
  return {
    question: { text: reveal(excerpt(parsed.question, ROOM.questionChars)), choices },
    isCut: choices.length < all.length || parsed.question.length > ROOM.questionChars,
  };
}

/** Whether each choice can be read, whole, on its own button. */
function fitsOnButtons({ choices }: Question): boolean {
  return (
    choices.length <= LABELLED.choices && choices.every((choice) => label(choice, LABELLED.chars) === choice)
  );
}

export function questionBlocks(question: Question): KnownBlock[] {
  if (fitsOnButtons(question)) return quote(question.text);
  // Indented, so that a line of one choice cannot pass for the next choice.
  const listed = question.choices.map(
    (choice, index) => `${index + 1}. ${reveal(mask(choice)).replaceAll("\n", "\n     ")}`,
  );
  return [...quote(question.text), ...paragraph(listed.join("\n"))];
}

export function choiceButtons(question: Question, ref: { run: string; id: string }): Button[] {
  const isLabelled = fitsOnButtons(question);
  return question.choices.map((choice, index) =>
    button(isLabelled ? choice : String(index + 1), ACTION.choose, { ...ref, extra: String(index) }),
  );
}
