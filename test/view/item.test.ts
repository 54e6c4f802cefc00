import { expect, it } from "vitest";
import { PRIORITY } from "../../src/run/delivery.js";
import { withFallback } from "../../src/view/item.js";
import { fits } from "../../src/view/text/limits.js";

const BASE = { key: "a", where: { channel: "C0" }, priority: PRIORITY.answer, final: true };
const fail = (): never => {
  throw new Error("broken");
};

it("gives the words of an item that cannot be rendered, masked and escaped", () => {
  const errors: unknown[] = [];
  const plain = () => `<!channel> ghp_${"a1".repeat(18)} ${"&".repeat(9_000)}`;
  const content = withFallback({ ...BASE, render: fail, plain }, (error) => errors.push(error)).render();

  expect(content.text).toMatch(/could not be shown properly.*\n&lt;!channel&gt; ⟨masked⟩/);
  expect(fits([content])).toBe(true);
  expect(errors).toEqual([new Error("broken")]);
});

it("still says that something is missing when its words fail too", () => {
  const item = withFallback({ ...BASE, render: fail, plain: fail }, () => {});
  expect(item.render().text).toContain("transcript has all of it");
});
