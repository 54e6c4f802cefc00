/** Cents from dollars as people type them: `25`, `$25`, `12.50`, `.20`. Zero is not an amount. */
export function parseUsd(text: string): number | undefined {
  const match = /^\$?\s?(\d{0,7})(?:\.(\d{1,2}))?$/.exec(text.trim());
  if (!match) return undefined;
  const [, dollars = "", cents = ""] = match;
  return Number(dollars) * 100 + Number(cents.padEnd(2, "0")) || undefined;
}
