import { expect, test } from "vitest";
import { mayQuoteThread } from "../../src/policy/quoting.js";

const none = {
  senderCanRead: true,
  isInRunsChannel: false,
  runIsInSendersDm: false,
  isPublic: false,
  runHasOnlyMembers: false,
};

test.each([
  [{}, false],
  [{ isInRunsChannel: true }, true],
  [{ runIsInSendersDm: true }, true],
  [{ isPublic: true }, false],
  [{ runHasOnlyMembers: true }, false],
  [{ isPublic: true, runHasOnlyMembers: true }, true],
])("a linked thread with %j: %s, and never for a sender who cannot read it", (facts, may) => {
  expect(mayQuoteThread({ ...none, ...facts })).toBe(may);
  expect(mayQuoteThread({ ...none, ...facts, senderCanRead: false })).toBe(false);
});
