import type { KnownBlock, ModalView } from "@slack/types";
import {
  code,
  context,
  excerpt,
  label,
  line,
  quote,
  safeCause,
  section,
  valueButton,
} from "../../view/blocks.js";
import { modal, noticeForm } from "../../view/forms/forms.js";
import { reason } from "../../view/refusals/refusals.js";
import { clip, reveal } from "../../view/text/escape.js";
import type { Content } from "../../view/text/limits.js";
import { codeBlocks } from "../../view/text/tool-input.js";
import { firstFew } from "../../view/words.js";
import type { Memory, MemoryChange, MemoryPage } from "./model.js";

const PATH_CHARS = 120;
const OPENING_CHARS = 300;
const FORM_CHARS = 8_000;
const CHANGES_SHOWN = 10;

export const FORGET_ACTION = "forget_memory";
export const FORGET_FORM = "forget";

export const MEMORY = {
  noStore: reason(
    "no_memory_store",
    "This channel has no memory of its own. The operator can give it one, with `memory_stores` in the config.",
  ),
  noKeepers: reason(
    "no_memory_keepers",
    "Only this channel's approvers and the admins can manage its memory, and the config names none.",
  ),
  otherStore: reason("other_memory_store", "That memory is not this channel's, so nothing was done."),
  noText: reason("no_text", "Say what to remember, as in `/agent remember deploys are frozen on Fridays`."),
  tooLong: (maxChars: number) =>
    reason("too_long", `A memory takes at most ${maxChars} characters. Split it into several.`),
  badPage: reason(
    "bad_page",
    "`/agent memory` takes only a page number. To add a memory, use `/agent remember`.",
  ),
  refused: (cause: string) => reason("memory_refused", `Nothing was done. ${safeCause(cause)}`),
  unread: reason("memory_unread", "Anthropic has not answered, so I could not read the memory. Try again."),
  maybeSaved: reason(
    "maybe_saved",
    "Anthropic has not confirmed it, so it may not be saved. Send it again: the same words are never saved twice.",
  ),
  maybeForgotten: reason(
    "maybe_forgotten",
    "Anthropic has not confirmed it. `/agent memory` shows whether it is still there.",
  ),
  gone: reason("memory_gone", "That memory has already been forgotten."),
  changed: reason(
    "memory_changed",
    "That memory has changed since you opened it, so it was kept. Open it again to see what it says now.",
  ),
};

export function rememberedLine(path: string): string {
  return `Remembered as ${code(path, PATH_CHARS)}, for this channel's runs. \`/agent memory\` lists and forgets.`;
}

export function memoryList(channel: string, { memories, number, hasMore, total }: MemoryPage): Content {
  if (total === 0) return line("This channel remembers nothing yet. `/agent remember` adds to its memory.");
  const text = `This channel has ${total} ${total === 1 ? "memory" : "memories"}, the latest first.`;
  const more = hasMore ? [context(`\`/agent memory ${number + 1}\` shows older ones.`)] : [];
  return { text, blocks: [section(text), ...memories.flatMap((each) => listed(channel, each)), ...more] };
}

function listed(channel: string, { store, id, path, content }: Memory): KnownBlock[] {
  return [
    section(
      code(path, PATH_CHARS),
      valueButton("Read or forget", FORGET_ACTION, JSON.stringify({ channel, store, id })),
    ),
    ...quote(label(content, OPENING_CHARS)),
  ];
}

export function forgetForm(channel: string, { content, ...seen }: Memory): ModalView {
  const shown = reveal(excerpt(content, FORM_CHARS));
  const isCut = Math.max(content.length, shown.length) > FORM_CHARS;
  const blocks = [
    section(`${code(seen.path, PATH_CHARS)}, in the memory of <#${channel}>:`),
    ...codeBlocks(clip(shown, FORM_CHARS)),
    ...(isCut
      ? [context(`This is the opening of ${content.length} characters. All of them are forgotten.`)]
      : []),
    context(
      "Later runs will not find it. A run that has read it still knows it, and Anthropic keeps its past versions.",
    ),
  ];
  const metadata = JSON.stringify({ ...seen, channel });
  return modal("Forget this memory?", blocks, { id: FORGET_FORM, submit: "Forget", metadata });
}

export function forgottenForm(path: string, isConfirmed: boolean): ModalView {
  const name = code(path, PATH_CHARS);
  return isConfirmed
    ? noticeForm("Forgotten", `${name} is forgotten.`)
    : noticeForm("Not confirmed", `${name} may not be forgotten. ${MEMORY.maybeForgotten.sentence}`);
}

const DONE = { created: "Added", modified: "Changed", deleted: "Deleted" };

export function memoryChangedNote(store: string, isChannels: boolean, changes: MemoryChange[]): string {
  const lines = changes.map(
    ({ operation, path }) => `• ${DONE[operation]} ${path ? code(path, PATH_CHARS) : "a memory"}`,
  );
  return [
    isChannels
      ? "An agent changed this channel's memory, which later runs here will trust. `/agent memory` lists and forgets."
      : `An agent changed the memory store ${code(store)}, which later runs will trust, in other channels too.`,
    ...firstFew([...new Set(lines)], CHANGES_SHOWN),
  ].join("\n");
}

export function memoryUncheckedNote(store: string, cause: string): string {
  return `I cannot tell whether this run has changed the memory store ${code(store)}. ${safeCause(cause)}`;
}
