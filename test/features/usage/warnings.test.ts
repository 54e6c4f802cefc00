import { withServices } from "../../../src/app/services.js";
import { loadSettings } from "../../../src/config/settings.js";
import { followNewId } from "../../../src/features/channels/operations.js";
import { warnAdmins } from "../../../src/features/usage/warnings.js";
import { dayOf, periodName } from "../../../src/run/spending/spending.js";
import { fieldOf, key } from "../../../src/store/keys.js";
import { clearOfMidnight } from "../../harness/midnight.js";
import { scenario } from "../../harness/scenario.js";

const config = { admins: ["U0CAT"], channels: { G0BEFORE: { monthly_budget_usd: 10 } } };

scenario(
  "a channel's cap still warns once Slack has given it a new id",
  { start: false, config },
  async (world) => {
    const { slack, redis, folder, env, expect } = world;
    await clearOfMidnight();
    const month = key.spenders(periodName("month", dayOf(Date.now())));
    await redis
      .multi()
      .hset(month, fieldOf({ kind: "channel", id: "C0AFTER" }), 900)
      .expire(month, 60)
      .exec();
    await withServices(loadSettings({ cwd: folder, env }), async (services) => {
      await followNewId(services, { from: "G0BEFORE", to: "C0AFTER" });
      await warnAdmins(services, new AbortController().signal);
    });
    expect(slack.findMessages().map(({ text }) => text)).toEqual([
      expect.stringContaining("90% of its monthly cap"),
    ]);
  },
);
