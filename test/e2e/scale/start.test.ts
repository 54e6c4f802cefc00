import { scenario } from "../../harness/scenario.js";

scenario("with warm caches, a start makes four calls before its prompt is at the session", async (world) => {
  const { slack, agents, expect } = world;
  await world.run("warm up");
  const before = slack.calls.length;
  const { session } = await world.run("the second");

  const methods = slack.calls.slice(before).map(({ method }) => method);
  expect(methods.filter((method) => method !== "chat.update")).toEqual(["chat.postMessage"]);
  const routes = agents.calls.filter(({ sessionId }) => sessionId === session.id).map(({ route }) => route);
  expect(routes.slice(0, 2)).toEqual(["events.stream", "events.send"]);
  expect(agents.calls.filter(({ route }) => route.startsWith("agents."))).toEqual([]);
});
