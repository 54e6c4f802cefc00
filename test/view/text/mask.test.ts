import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { mask, maskPartial } from "../../../src/view/text/mask.js";

// Built from pieces, so that secret scanners do not take this file for a leak.
const random = (length: number) => "Zq7Kx2Wv9J".repeat(20).slice(0, length);
const pem = (body: string) =>
  ["-----BEGIN RSA PRIVATE", `KEY-----\n${body}\n-----END RSA PRIVATE KEY-----`].join(" ");

const CREDENTIALS: [before: string, secret: string, after?: string][] = [
  ["", `AKIA${random(16).toUpperCase()}`],
  ["aws_secret_access_key = ", random(40)],
  ["", `ghp_${random(36)}`],
  ["", `github_pat_${random(60)}`],
  ["", `xoxb-1234-5678-${random(24)}`],
  ["", `xapp-1-${random(40)}`],
  ["https://hooks.slack.com/services/", `T01/B01/${random(24)}`],
  ["", `sk-ant-api03-${random(80)}`],
  ["KEY=", `sk-${random(48)}`],
  ["", `sk_live_${random(24)}`],
  ["", `AIza${random(35)}`],
  ['"a\\n', `eyJ${random(20)}.eyJ${random(40)}.${random(40)}`, '"'],
  ["-H 'Authorization: Basic ", `${random(10)}==`, "'"],
  ['{"authorization": "Bearer ', random(12), '"}'],
  ["Bearer ", random(30)],
  ["x-api-key: ", random(20)],
  ["postgres://app:", random(12), "@db.test/orders"],
  ["redis://:", random(12), "@cache.test"],
];

describe("mask", () => {
  it.each(CREDENTIALS)("hides %s%s, whole or as it is written", (before, secret, after = "") => {
    const text = `use ${before}${secret}${after} now`;
    expect(mask(text)).toBe(`use ${before}⟨masked⟩${after} now`);
    expect(mask(mask(text))).toBe(mask(text));
    for (let end = 0; end <= text.length; end++) expect(maskPartial(text.slice(0, end))).not.toMatch(/Zq/i);
  });

  it("hides a private key line by line, in JSON and while unfinished too", () => {
    const key = pem(`${random(64)}\n${random(64)}\n${random(10)}==`);
    const masked = pem("⟨masked⟩\n⟨masked⟩\n⟨masked⟩");
    expect(mask(key)).toBe(masked);
    expect(mask(JSON.stringify(key))).toBe(JSON.stringify(masked));
    for (let end = 0; end <= key.length; end++) expect(maskPartial(key.slice(0, end))).not.toContain("Zq");
  });

  it.each([
    "Bearer authentication is a task-based-approach-to-many-different-things",
    "curl http://localhost:8080/a?to=ana@example.test",
    "psql postgres://app:$PASSWORD@db.test",
    "curl https://a:$(reboot)@b.test",
    "curl -H 'Authorization: Bearer `reboot`'",
    "rm -rf Bearer /var/lib/postgresql/16/main",
    pem(`/sbin/reboot\n${"/".repeat(40)}tmp/Run`),
  ])("leaves %s as it is", (text) => {
    expect(mask(text)).toBe(text);
  });

  it("never hides shell syntax", () => {
    const syntax = (text: string) => text.replace(/[^\s$();|&<>`'"\\*?{}#]/g, "");
    const piece = fc.constantFrom(
      ...CREDENTIALS.flat(),
      ...pem(random(64)).split("\n"),
      ..."$();|&<>`'\"\\\n *#",
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 30, size: "max" }), (pieces) => {
        expect(syntax(mask(pieces.join("")))).toBe(syntax(pieces.join("")));
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  it("does not hold back ordinary live text", () => {
    expect(maskPartial("Looking at the lo")).toBe("Looking at the lo");
  });

  it.each(["eyJ", "eyJa.", "://a:", "sk-", "Bearer ", "ghp_a", "a"])(
    "gets through a megabyte of %s",
    (unit) => {
      expect(mask(`${unit.repeat(1_000_000 / unit.length)} end`)).toMatch(/ end$/);
    },
  );
});
