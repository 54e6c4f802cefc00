import { createHash } from "node:crypto";

const DIGEST_CHARS = 12;

/** A short name for some settings as parsed, to tell later whether they are still the same. */
export function digestOf(settings: unknown): string {
  return createHash("sha256").update(JSON.stringify(settings)).digest("hex").slice(0, DIGEST_CHARS);
}
