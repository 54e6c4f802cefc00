import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { startDemo } from "./start.js";

test("Ctrl-C lets the demo clean up after itself", async (context) => {
  const { folder, stop } = await startDemo(context);
  expect(await stop()).toBe(0);
  expect(readdirSync(folder)).toEqual([]);
});
