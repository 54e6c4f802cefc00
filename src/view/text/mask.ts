const MARK = "⟨masked⟩";

/** Not inside a word, where the `\n` of a JSON string does not count as one. */
const EDGE = /(?:(?<![\w-])|(?<=\\[nrt]))/.source;
const ASSIGNED = /\\?["']?[ \t]{0,3}[=:][ \t]{0,3}\\?["']?/.source;

/**
 * Each shape is how a credential opens (context goes in a lookbehind, and stays visible) and how it goes on.
 * No shape may match whitespace, a quote or a shell operator: a command could hide behind the mark.
 * To stay linear, a shape either fails within a bounded length or opens only at an edge.
 */
const SHAPES: [opening: string, rest: RegExp][] = [
  ["(?:AKIA|ASIA|ABIA|ACCA)", /[A-Z0-9]{16}/],
  [`(?<=(?:aws_secret_access_key|AWS_SECRET_ACCESS_KEY|SecretAccessKey)${ASSIGNED})`, /[A-Za-z0-9/+]{40}/],
  [`(?<=(?:aws_session_token|AWS_SESSION_TOKEN|SessionToken)${ASSIGNED})`, /\w[\w/+=]{99}[\w/+=]*/],
  ["gh[pousr]_", /[A-Za-z0-9]{20}[A-Za-z0-9]*/],
  ["github_pat_", /\w{20}\w*/],
  ["glpat-", /[\w-]{20}[\w-]*/],
  ["(?:xox[a-z]|xapp)-", /\d[\w-]{9}[\w-]*/],
  ["(?<=hooks\\.slack\\.com/(?:services|workflows|triggers)/)", /[A-Z][\w/]{19}[\w/]*/],
  ["sk-(?:ant|proj|svcacct|admin)-", /[\w-]{16}[\w-]*/],
  [`${EDGE}sk-`, /[A-Za-z0-9]{32}[A-Za-z0-9]*/],
  ["[sr]k_(?:live|test)_", /[A-Za-z0-9]{16}[A-Za-z0-9]*/],
  ["whsec_", /[A-Za-z0-9+/=]{20}[A-Za-z0-9+/=]*/],
  ["(?:AIza|GOCSPX-|ya29\\.)", /[\w-]{24}[\w-]*/],
  [`${EDGE}(?:npm|hf)_`, /[A-Za-z0-9]{30}[A-Za-z0-9]*/],
  [`${EDGE}eyJ`, /[\w-]+\.[\w-]+\.[\w-]*/],
  [
    `(?<=(?:[Aa]uthorization|AUTHORIZATION)${ASSIGNED}(?:[Bb]earer|[Bb]asic|[Tt]oken) )`,
    /\w[\w.~+/=-]{3}[\w.~+/=-]*/,
  ],
  // Without its header, only a digit tells a token from prose about "Bearer authentication".
  ["(?<=\\bBearer )", /(?=[\w.-]{0,63}\d)\w[\w.~+/=-]{15}[\w.~+/=-]*/],
  [`(?<=[Xx]-(?:[Aa]pi|API)-(?:[Kk]ey|KEY)${ASSIGNED})`, /\w[\w-]{7}[\w-]*/],
  // A password in a URL, up to the first character that means something to a shell.
  [`(?<=://[\\w.~%+-]{0,128}:)`, /[\w.~%+=!^:-]{1,256}(?=[^\s@/?"']{0,128}@)/],
];

const CREDENTIAL = new RegExp(SHAPES.map(([opening, rest]) => opening + rest.source).join("|"), "g");
const OPENING = new RegExp(SHAPES.map(([opening]) => opening).join("|"), "g");

const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)(.*?)(-----END|$)/gs;
const KEY_LINE = /\\[rn]|[A-Za-z0-9/][A-Za-z0-9+/=]*/g;
const FULL_KEY_LINE_CHARS = 40;

/** Replaces well-known credential shapes with a visible mark. */
export function mask(raw: string): string {
  return raw
    .replace(PRIVATE_KEY, (_, begin: string, body: string, end: string) => begin + maskKey(body) + end)
    .replace(CREDENTIAL, MARK);
}

/** For text that is still being written, or was cut: also holds back what may turn out to be a credential. */
export function maskPartial(raw: string): string {
  const masked = mask(raw);
  let lastWord = masked.length;
  while (/[!-~]/.test(masked.charAt(lastWord - 1))) lastWord--;

  const inKey = [...masked.matchAll(PRIVATE_KEY)].at(-1)?.[3] === "";
  if (inKey) return masked.slice(0, lastWord);
  OPENING.lastIndex = lastWord;
  return masked.slice(0, OPENING.exec(masked)?.index);
}

/** Line by line, and only what looks random: `/sbin/reboot` is valid base64 too. */
function maskKey(body: string): string {
  let afterKeyLine = false;
  return body.replace(KEY_LINE, (line) => {
    if (line.startsWith("\\") || /^\d+$/.test(line)) return line;
    const full = line.length >= FULL_KEY_LINE_CHARS;
    const random = /[A-Z=]/.test(line) && line.split("/").length - 1 <= line.length / 8;
    const hidden = random && (full || afterKeyLine);
    afterKeyLine = hidden && full;
    return hidden ? MARK : line;
  });
}
