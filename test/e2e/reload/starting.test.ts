import { scenario } from "../../harness/scenario.js";
import type { World } from "../../harness/world.js";
import { reloadWith } from "./support.js";

const options = { start: false, timing: { requestMs: 1_500, doubtMs: 1_600 } };

async function startWithHoldings({ agents, lead, environment, configure, start }: World) {
  const store = agents.addMemoryStore().id;
  configure({
    agents: { lead: { id: lead.id, environment: environment.id, vaults: [agents.addVault().id] } },
    channels: { C0GENERAL: { memory_stores: [store] } },
  });
  await start();
  return store;
}

for (const status of [429, 500]) {
  scenario(
    `a session created after a ${status} holds nothing that a reload has removed`,
    options,
    async (world) => {
      const { agents, ana, expect } = world;
      await startWithHoldings(world);
      agents.faults.next("sessions.create", status, { times: 100 });
      await ana.command("/agent run look around");
      await expect.poll(() => agents.calls.some((call) => call.status === status)).toBe(true);
      await reloadWith(world, {});
      agents.faults.clear();
      const { params } = await agents.nextSession("look around");
      expect([...(params.vault_ids ?? []), ...params.resources]).toEqual([]);
    },
  );
}

scenario("a session from an earlier config has its changes to memory reported", options, async (world) => {
  const { slack, agents, ana, expect } = world;
  const store = await startWithHoldings(world);
  agents.faults.next("sessions.create", "drop");
  agents.faults.next("sessions.list", 500, { times: 100 });
  await ana.command("/agent run look around");
  await expect.poll(() => agents.sessions).toHaveLength(1);
  await world.stop();
  agents.faults.clear();
  world.configure({ channels: { C0GENERAL: { memory_stores: [{ id: store, access: "read_only" }] } } });
  await world.start();

  const session = await agents.nextSession("look around");
  session.remembers(store, "/notes.md", "db-2 is the primary");
  session.endsTurn();
  await slack.waitForMessage({ text: /changed .*memory.*Added/s });
});
