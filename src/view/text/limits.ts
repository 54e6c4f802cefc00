import type { KnownBlock } from "@slack/types";

/** Slack refuses a whole call for one violation. Lengths are measured after escaping. */
export const LIMITS = {
  messageBlocks: 50,
  /** Unpublished: `msg_blocks_too_long` has been reported near 13,200. */
  messageJsonChars: 12_000,
  /** A post may be longer, but `chat.update` refuses more. */
  messageTextBytes: 4_000,
  messageTables: 1,
  tableRows: 100,
  tableColumns: 20,
  listIndent: 6,
  sectionChars: 3_000,
  buttonLabelChars: 75,
  selectOptions: 100,
  optionChars: 75,
  viewBlocks: 100,
  viewBytes: 250_000,
  modalTitleChars: 24,
  inputChars: 3_000,
} as const;

/** All or part of a message. */
export interface Content {
  /** The escaped fallback: what notifications show, and what arrives if Slack refuses the blocks. */
  text: string;
  blocks: KnownBlock[];
}

export type Room = Record<"messageBlocks" | "messageJsonChars" | "messageTextBytes", number>;

/** Whether these, joined, make one legal message that can also be edited. */
export function fits(contents: Content[], room: Room = LIMITS): boolean {
  const blocks = contents.flatMap((content) => content.blocks);
  const tables = blocks.filter((block) => block.type === "table");
  return (
    blocks.length <= room.messageBlocks &&
    tables.length <= LIMITS.messageTables &&
    tables.every((table) => table.rows.length <= LIMITS.tableRows) &&
    Buffer.byteLength(contents.map((content) => content.text).join("\n")) <= room.messageTextBytes &&
    JSON.stringify(blocks).length <= room.messageJsonChars
  );
}
