import { LIMITS } from "./limits.js";

/** Slack stores an emoji as its shortcode, and measures that. The longest is 56 bytes. */
const EMOJI_BYTES = 56;
const EMOJI = /[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]|\u20E3/u;
const ELLIPSIS = "…";
const CUT_MARKUP = /<[^<>]*$|&\w*$/;

/** As much of a message's escaped `text` as `chat.update` is sure to take. */
export function clipFallback(text: string): string {
  let roomBytes = LIMITS.messageTextBytes - Buffer.byteLength(ELLIPSIS);
  let end = 0;
  for (const character of text) {
    roomBytes -= EMOJI.test(character) ? EMOJI_BYTES : Buffer.byteLength(character);
    if (roomBytes < 0) return text.slice(0, end).replace(CUT_MARKUP, "") + ELLIPSIS;
    end += character.length;
  }
  return text;
}
