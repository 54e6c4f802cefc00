import { type TestContext, test } from "vitest";
import { whenThereIsRoom } from "./turns.js";
import { createWorld, type World, type WorldOptions } from "./world.js";

type Body = (world: World & { expect: TestContext["expect"] }) => Promise<void>;

/** An end-to-end test in a world of its own. They run side by side, since much of their time is waiting. */
export function scenario(name: string, ...rest: [Body] | [WorldOptions, Body]) {
  const [options, body] = rest.length === 1 ? [{}, rest[0]] : rest;
  test.concurrent(name, async ({ expect, onTestFailed, onTestFinished }) => {
    const world = await whenThereIsRoom(() => createWorld(options));
    onTestFinished(world.close);
    onTestFailed(() =>
      console.error(`${name}\n${world.slack.transcript()}\n${world.logs.slice(-15).join("")}`),
    );
    await body({ ...world, expect });
    const { calls } = world.slack;
    expect(calls.filter(({ outcome }) => outcome === "ratelimited")).toEqual([]);
    expect(
      calls.filter(({ outcome, fault }) => !fault && /^(invalid_(blocks|arguments)|msg_)/.test(outcome)),
    ).toEqual([]);
  });
}
