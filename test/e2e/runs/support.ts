import { scenario } from "../../harness/scenario.js";
import type { World, WorldOptions } from "../../harness/world.js";

type Body = Exclude<Parameters<typeof scenario>[1], WorldOptions>;

/** For what travels in an acknowledgement, the one thing that Socket Mode and signed HTTP do differently. */
export function overBoth(name: string, ...rest: [Body] | [WorldOptions, Body]) {
  const [options, body] = rest.length === 1 ? [{}, rest[0]] : rest;
  for (const transport of ["socket", "http"] as const) {
    scenario(`${name} (${transport})`, { ...options, transport }, body);
  }
}

/** Waits until the app has nothing left to do, so that what has not happened by now never will. */
export function rest({ expect, isAtRest }: Parameters<Body>[0]) {
  return expect.poll(isAtRest).toBe(true);
}

/** Everyone whom the app's public posts have notified, once for each time. */
export function notified({ slack }: World) {
  return slack.findMessages().flatMap((message) => message.notified);
}

/** The open request that shows this text. */
export function cardFor({ slack }: World, text: string, button = "Allow") {
  return slack.waitForMessage({ text, button });
}
