import type { PhrasingContent } from "mdast";
import { revealDirection } from "./escape.js";
import { mask } from "./mask.js";
import { plainText, type Span } from "./parts.js";

type Style = Span["style"];

const LINK_PROTOCOLS = ["http:", "https:", "mailto:"];

export function toSpans(nodes: PhrasingContent[], style?: Style): Span[] {
  return nodes.flatMap((node) => nodeSpans(node, style));
}

/** Masks again, since parsing undoes escapes and entities, which can complete a credential. */
export function literal(text: string, style?: Style): Span[] {
  return text === "" ? [] : [{ text: revealDirection(mask(text)), style }];
}

/** A label is never clickable: the link is the target itself, spelt as a browser would request it. */
export function linkSpans(
  label: Span[],
  target: { url: string; title?: string | null },
  style?: Style,
): Span[] {
  const { url, title } = target;
  const href = clickable(url);
  const address = href ? [{ text: href, style, isLink: true }] : literal(url, style);
  const titled = [...address, ...literal(title ? ` “${title}”` : "", style)];
  const text = plainText(label);
  if (titled.length === 0) return label;
  if (text === "" || [text, `http://${text}`].includes(mask(url))) return titled;
  if (url === `mailto:${text}` && !title) return label;
  return [...label, ...literal(" (", style), ...titled, ...literal(")", style)];
}

function clickable(url: string): string | undefined {
  if (!URL.canParse(url) || mask(url) !== url || url.includes("⟨")) return undefined;
  const { protocol, href } = new URL(url);
  if (!LINK_PROTOCOLS.includes(protocol)) return undefined;
  return href === `${url}/` ? url : href;
}

function nodeSpans(node: PhrasingContent, style: Style): Span[] {
  switch (node.type) {
    case "text":
    case "html":
      return literal(node.value, style);
    case "inlineCode":
      return literal(node.value, { ...style, code: true });
    case "strong":
      return toSpans(node.children, { ...style, bold: true });
    case "emphasis":
      return toSpans(node.children, { ...style, italic: true });
    case "delete":
      return toSpans(node.children, { ...style, strike: true });
    case "break":
      return literal("\n");
    case "link":
      return linkSpans(toSpans(node.children, style), node, style);
    case "image":
      return linkSpans(literal(node.alt ?? "", style), node, style);
    // References stay references, and their definitions are shown: one long address, used
    // thousands of times, would otherwise flood the thread.
    case "linkReference":
      return reference(toSpans(node.children, style), node, style);
    case "imageReference":
      return reference(literal(node.alt ?? "", style), node, style);
    case "footnoteReference":
      return literal(`[^${node.label}]`, style);
  }
}

function reference(
  text: Span[],
  node: { label?: string | null; referenceType: string },
  style: Style,
): Span[] {
  return node.referenceType === "full"
    ? [...text, ...literal(` [${node.label}]`, style)]
    : literal(`[${node.label}]`, style);
}
