type Names = (userId: string) => string | undefined;
type Node = Record<string, unknown>;

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
const ENTITY = /&(?:amp|lt|gt);/g;
/** One pass, so that what a person typed as `&lt;` or `<@U1>` is never read a second time. */
const TOKEN_OR_ENTITY = new RegExp(`<((?:[@#!]|[a-z][a-z0-9+.-]*:)[^<>]+)>|${ENTITY.source}`, "gi");

/** Where blocks and their elements keep what a reader sees, in reading order. */
const CONTENT_KEYS = [
  ...["title", "subtitle", "text", "alt_text", "body", "description", "fields", "elements", "accessory"],
  ...["details", "output", "tasks", "child_blocks", "actions"],
];

/** Undoes Slack's wire format, and changes nothing else. */
export function decodeSlackText(text: string, names?: Names): string {
  return text.replace(TOKEN_OR_ENTITY, (match, token?: string) =>
    token ? decodeToken(token, names) : decodeEntities(match),
  );
}

/** The ids of the people mentioned, once each, in order. */
export function mentionedUsers(text: string): string[] {
  return [...new Set(text.match(/(?<=<@)[A-Z0-9]+(?=[|>])/g))];
}

/** What a person would read in a message. Alerts often keep all of it in blocks and attachments. */
export function messageText(message: object, names?: Names): string {
  const { text, blocks, attachments, bot_id: botId } = message as Node;
  const said = decodeSlackText(stringOf(text), names);
  // Slack derives a person's `text` from their rich text; an app may put anything in either.
  const mirrored = (block: Node): boolean => block.type === "rich_text" && said !== "" && !botId;
  const parts = [
    ...nodesOf(blocks).map((block) => (mirrored(block) ? "" : read(block, names))),
    ...nodesOf(attachments).map((attachment) => readAttachment(attachment, names)),
  ];
  if (wordsOf(said).trim() !== "" && repeats(lines(parts), said)) return lines(parts);
  return lines([said, ...parts.filter((part) => !repeats(said, part))]);
}

function decodeEntities(text: string): string {
  return text.replace(ENTITY, (entity) => ENTITIES[entity] ?? entity);
}

function decodeToken(token: string, names?: Names): string {
  const [target = "", ...labelParts] = decodeEntities(token).split("|");
  const label = labelParts.join("|");
  const id = target.slice(1);
  if (target.startsWith("@")) return `@${names?.(id) ?? (label || id)}`;
  if (target.startsWith("#")) return `#${label || id}`;
  if (target.startsWith("!date^")) return label;
  if (target.startsWith("!")) return `@${label.replace(/^@/, "") || id.replace("subteam^", "")}`;
  return link(label, target);
}

/** Slack links whatever looks like an address, even `main.py`; that comes back as it was typed. */
function link(label: string, url: string): string {
  if (label === "" || url === "") return label || url;
  const typed = ["", "http://", "mailto:", "tel:"].some((scheme) => scheme + label === url);
  return typed ? label : `${label} (${url})`;
}

function readAttachment(attachment: Node, names?: Names): string {
  const field = (value: unknown): string => decodeSlackText(stringOf(value), names);
  const body = lines([
    link(field(attachment.title), stringOf(attachment.title_link)),
    field(attachment.text),
    ...nodesOf(attachment.fields).map(({ title, value }) =>
      [field(title), field(value)].filter(Boolean).join(": "),
    ),
    read(attachment.blocks, names),
  ]);
  return lines([
    field(attachment.pretext),
    field(attachment.author_name),
    body || field(attachment.fallback),
    read(attachment.actions, names),
    field(attachment.footer),
  ]);
}

function read(value: unknown, names?: Names): string {
  if (Array.isArray(value)) return lines(value.map((each) => read(each, names)));
  if (!isNode(value)) return stringOf(value);

  const children = (nodes: unknown): string[] => nodesOf(nodes).map((node) => read(node, names));
  switch (value.type) {
    case "mrkdwn":
      return decodeSlackText(stringOf(value.text), names);
    case "plain_text":
      return decodeEntities(stringOf(value.text));
    case "raw_number":
      return stringOf(value.text ?? value.value);
    case "link":
      return link(stringOf(value.text), stringOf(value.url));
    case "button":
      return value.url ? link(read(value.text, names), stringOf(value.url)) : "";
    case "user":
      return decodeToken(`@${value.user_id}`, names);
    case "channel":
      return `#${value.channel_id}`;
    case "usergroup":
      return `@${value.usergroup_id}`;
    case "broadcast":
      return `@${value.range}`;
    case "emoji":
      return `:${value.name}:`;
    case "date":
      return stringOf(value.fallback ?? value.timestamp);
    case "rich_text_section":
    case "rich_text_quote":
    case "rich_text_preformatted":
      return children(value.elements).join("");
    case "rich_text_list":
      return lines(
        children(value.elements).map(
          (item, at) => `${value.style === "ordered" ? `${at + 1}.` : "•"} ${item}`,
        ),
      );
    case "table":
    case "data_table":
      return lines([value.rows].flat().map((row) => children(row).join(" | ")));
    default:
      return lines(CONTENT_KEYS.map((key) => read(value[key], names)));
  }
}

/** Whether `whole` already says `part`, whatever the markup of either. */
function repeats(whole: string, part: string): boolean {
  return wordsOf(whole).includes(wordsOf(part));
}

function wordsOf(text: string): string {
  return ` ${text.replace(/[\s*_~`>]+/g, " ").trim()} `;
}

function lines(parts: string[]): string {
  return parts.filter((part) => part.trim() !== "").join("\n");
}

function stringOf(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

function isNode(value: unknown): value is Node {
  return typeof value === "object" && value !== null;
}

function nodesOf(value: unknown): Node[] {
  return Array.isArray(value) ? value.filter(isNode) : [];
}
