import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "vitest";
import type { SessionDriver } from "../../../src/sandbox/agents/index.js";
import type { World } from "../../harness/world.js";

export type Scene = World & { expect: TestContext["expect"] };

/** Ends the turns and waits until the app has nothing left to do, so that what is absent will stay absent. */
export async function finish(world: Scene, ...sessions: SessionDriver[]) {
  for (const session of sessions) session.endsTurn();
  await world.expect.poll(world.isAtRest).toBe(true);
}

/** The text of each message that the agent was given. */
export const heardBy = (session: SessionDriver) => session.accepted("user.message").map(({ text }) => text);

export const callsTo = ({ agents }: World, route: string) =>
  agents.calls.filter((call) => call.route === route);

/** A server on loopback that lasts as long as the world. Returns its URL. */
export async function serve(world: World, listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  world.onClose(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
