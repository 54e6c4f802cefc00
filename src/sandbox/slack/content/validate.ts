import { randomBytes } from "node:crypto";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import type { z } from "zod";
import { refuse } from "../errors.js";
import { type Block, elementsOf, messageSchema, type ViewDefinition, viewSchema } from "./blocks.js";

const MAX_BLOCKS = 50;
const MAX_BLOCK_TEXT_CHARS = 13_000;
const MAX_MARKDOWN_CHARS = 12_000;
const MAX_TABLE_CHARS = 10_000;
const MAX_CHARTS = 2;
const MAX_VIEW_BYTES = 250_000;
const MESSAGES_ONLY = ["markdown", "data_visualization", "context_actions"] as const;

export function parseOrRefuse<T>(schema: z.ZodType<T>, input: unknown, code: string): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const details = result.error.issues.map(
    ({ message, path }) => `${message} [json-pointer:/${path.join("/")}]`,
  );
  return refuse(code, ...details);
}

/** The blocks as Slack would store them, with the ids that it makes up; or its refusal. */
export function validateBlocks(input: unknown): Block[] {
  const { blocks } = parseOrRefuse(messageSchema, { blocks: input }, "invalid_blocks");
  const tables = blocks.filter(({ type }) => type === "table");
  const markdown = blocks.filter(({ type }) => type === "markdown");
  if (tables.length > 1) refuse("invalid_blocks", "only_one_table_allowed");
  if (blocks.filter(({ type }) => type === "data_visualization").length > MAX_CHARTS)
    refuse("invalid_blocks", `a message holds ${MAX_CHARTS} charts`);
  if (textChars(tables) > MAX_TABLE_CHARS)
    refuse("invalid_blocks", `a table holds ${MAX_TABLE_CHARS} characters`);
  if (textChars(markdown) > MAX_MARKDOWN_CHARS) refuse("msg_blocks_too_long", "too much markdown");
  if (textChars(blocks) > MAX_BLOCK_TEXT_CHARS) refuse("msg_blocks_too_long");
  if (blocks.flatMap(expanded).length > MAX_BLOCKS) {
    refuse("invalid_blocks", `markdown expands to more than ${MAX_BLOCKS} blocks`);
  }
  assignIds(blocks, "invalid_blocks");
  return blocks;
}

export function validateView(input: unknown, type: ViewDefinition["type"]): ViewDefinition {
  const view = parseOrRefuse(viewSchema, input, "invalid_arguments");
  const has = (wanted: Block["type"]): boolean => view.blocks.some((block) => block.type === wanted);
  if (view.type !== type) refuse("invalid_arguments", `the view must be of type ${type}`);
  if (Buffer.byteLength(JSON.stringify(view)) > MAX_VIEW_BYTES) refuse("view_too_large");
  const misplaced = MESSAGES_ONLY.find(has);
  if (misplaced) refuse("invalid_arguments", `${misplaced} blocks are for messages only`);
  if (view.type === "modal") {
    if (has("table")) refuse("invalid_arguments", "a modal cannot hold a table");
    if (has("input") && !view.submit) refuse("invalid_arguments", "a modal with inputs must define submit");
  }
  assignIds(view.blocks, "invalid_arguments");
  return view;
}

function assignIds(blocks: Block[], code: string): void {
  const claim = (taken: Set<string>, id = randomBytes(6).toString("base64url")): string => {
    if (taken.has(id)) refuse(code, `the id "${id}" already exists`);
    taken.add(id);
    return id;
  };
  const blockIds = new Set<string>();
  for (const block of blocks) {
    block.block_id = claim(blockIds, block.type === "markdown" ? undefined : block.block_id);
    const actionIds = new Set<string>();
    for (const element of elementsOf(block)) element.action_id = claim(actionIds, element.action_id);
  }
}

function textChars(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  return Object.entries(value).reduce(
    (sum, [key, child]) =>
      sum + (key === "text" && typeof child === "string" ? child.length : textChars(child)),
    0,
  );
}

/** Slack turns each heading, rule and table of a markdown block into a block of its own. */
function expanded(block: Block): string[] {
  if (block.type !== "markdown") return [block.type];
  return fromMarkdown(block.text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] })
    .children.map(({ type }) => (["heading", "thematicBreak", "table"].includes(type) ? type : "prose"))
    .filter((type, index, all) => type !== "prose" || all[index - 1] !== "prose");
}
