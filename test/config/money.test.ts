import { expect, test } from "vitest";
import { parseUsd } from "../../src/config/money.js";

test.each([
  ["25", 2500],
  ["$25", 2500],
  [" $ 25 ", 2500],
  ["12.50", 1250],
  ["12.5", 1250],
  ["0.07", 7],
  [".20", 20],
  ["$.5", 50],
  ["19.99", 1999],
])("%s is %i cents", (text, cents) => expect(parseUsd(text)).toBe(cents));

test.each(["", "$", ".", "0", "-5", "1e3", "1.234", "1,000", "12,50", "€5", "ten", "99999999999"])(
  "%j is not an amount",
  (text) => expect(parseUsd(text)).toBeUndefined(),
);
