import { withServices } from "../../../src/app/services.js";
import { loadSettings, parseConfig } from "../../../src/config/settings.js";
import type { Services } from "../../../src/operations/services.js";
import { createRun } from "../../../src/operations/starting/create-run.js";
import { applyChange, type Change } from "../../../src/run/change.js";
import type { NoWorkCause, Run } from "../../../src/run/run.js";
import { isWake } from "../../../src/run/waiting/wait-steps.js";
import { wakeLoop } from "../../../src/worker/waiting/wake.js";
import { scenario } from "../../harness/scenario.js";
import { ANA, aRun, aSnapshot } from "../../run/records.js";

interface Obstacle {
  config?: string;
  noWork?: NoWorkCause;
  isChecked?: boolean;
}

/** A run of Ana's whose time is up. `pass` gives how it stands after one pass of its owner's loop. */
function dueRun(services: Services, run: Partial<Run> = {}) {
  const wait = { id: "c1", calledAt: 1, note: "CI", since: 1, until: 2 };
  const cache = {
    snapshot: aSnapshot({ wait, summary: { ...aRun().summary, status: "asleep" }, ...run }),
    async tryChange(_: unknown, change: Change) {
      cache.snapshot = applyChange(cache.snapshot, change);
      return true;
    },
  };
  return async function pass({ config = "", noWork, isChecked = true }: Obstacle) {
    const owner = { ...services, cache, state: { interrupts: [] }, config: parseConfig(config) } as never;
    const coverage = { noWork: () => noWork, isCurrent: () => isChecked };
    await wakeLoop(owner, { ready: true } as never, coverage as never)(owner);
    const { run, inbox } = cache.snapshot;
    return {
      why: run.wait?.held?.why,
      wakes: inbox.filter((each) => each.type === "message" && isWake(each)).length,
      warnings: inbox.filter((each) => each.type === "note" && each.text.includes("<@U0ANA>")).length,
      reserved: run.reservedToCents,
    };
  };
}

const HELD: [Obstacle, RegExp][] = [
  [{ config: "daily_budget_usd: 10" }, /workspace/],
  [{ config: "monthly_budget_usd: 10" }, /month/],
  [{ config: "channels: { C0GENERAL: { daily_budget_usd: 10 } }" }, /channel/i],
  [{ config: "person_daily_budget_usd: 10" }, /\$10/],
  [{ config: "limits: { live_runs: 1 }" }, /live_runs/],
  [{ config: "limits: { runs_per_person: 1 }" }, /runs_per_person/],
  [{ noWork: "rules" }, /get past the rules/],
  [{ noWork: "agent-gone" }, /no longer in the config/],
  [{ noWork: "channel-shared" }, /another organisation/],
  [{ noWork: "vault-unmapped" }, /vault/],
];

scenario(
  "whatever refuses new work holds a wake, which is made once that is over",
  { start: false },
  (world) =>
    withServices(loadSettings({ cwd: world.folder, env: world.env }), async (services) => {
      const { slack, expect } = world;
      // It reserves $10, and is Ana's one run.
      await createRun(
        services,
        { kind: "person" },
        { channel: "C0GENERAL", prompt: "go", requester: ANA, once: [] },
      );

      for (const [obstacle, why] of HELD) {
        const pass = dueRun(services);
        const held = { why: expect.stringMatching(why), wakes: 0, warnings: 1, reserved: undefined };
        expect([await pass(obstacle), await pass(obstacle)]).toEqual([held, held]);
        expect(await pass({})).toMatchObject({ why: undefined, wakes: 1, reserved: 1000 });
      }
      expect(await dueRun(services)({ isChecked: false })).toMatchObject({ wakes: 0, warnings: 0 });
      expect(await dueRun(services)({ config: "daily_budget_usd: 12" })).toMatchObject({
        wakes: 1,
        reserved: 200,
      });

      const actingAs = (user: string) =>
        dueRun(services, { actingAs: { user, vault: "vlt_1", servers: [] } })({});
      expect(await actingAs(ANA.id)).toMatchObject({ wakes: 1 });
      expect(await actingAs(slack.addPerson("dan", { kind: "deactivated" }).id)).toMatchObject({
        why: expect.stringContaining("no longer in this workspace"),
        wakes: 0,
      });
    }),
);
