import { expect, test } from "vitest";
import { workflowCard } from "../../src/view/progress/workflow-card.js";
import { aSnapshot } from "../run/records.js";

test("agents that the run's end cut short are not counted as finished", () => {
  const threads = [{ status: "running" }, { status: "idle", reason: "end_turn" }].map((status) => ({
    thread: { statuses: [status] },
  }));
  const snapshot = aSnapshot({ phase: { kind: "ended", ending: { code: "closed", by: "ana" } } });
  const { text } = workflowCard({ snapshot }, { id: "w1", name: "Audit", phases: [], threads });
  expect(text).toBe("Workflow *Audit* · ended · 2 agents · 1 stopped · 1 finished");
});
