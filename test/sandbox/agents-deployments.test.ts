import { expect, it } from "vitest";
import { all, budget, message, refused, setUp } from "./agents-setup.js";

it("gives a deployment's sessions its settings and its id, and neither its name nor its metadata", async () => {
  const { api, base, start } = await setUp();
  await start();
  const { id } = await api.deployments.create({
    ...base,
    name: "nightly",
    metadata: { team: "sre" },
    budget: budget(500),
    initial_events: [message("report") as never],
  });

  const run = await api.deployments.run(id);

  expect(run).toMatchObject({ deployment_id: id, error: null, trigger_context: { type: "manual" } });
  const sessions = await all(api.sessions.list({ deployment_id: id }));
  expect(sessions).toMatchObject([
    { id: run.session_id, deployment_id: id, status: "running", title: null, budget: budget(500) },
  ]);
  expect(sessions[0]?.metadata).toEqual({});
  await expect(api.deployments.create({ ...base, name: "empty", initial_events: [] })).rejects.toMatchObject(
    refused(/initial_events/),
  );
});

it("records a failed firing, and pauses unless the cause will pass", async () => {
  const { agents, api, base } = await setUp();
  const deployment = agents.addDeployment({ ...base, name: "nightly", prompt: "report" });
  deployment.fires();
  deployment.failsToFire("session_rate_limited_error");
  expect(await api.deployments.retrieve(deployment.id)).toMatchObject({ status: "active" });

  agents.archive(base.environment_id);
  await api.deployments.run(deployment.id);

  expect(await all(api.deploymentRuns.list({ deployment_id: deployment.id, has_error: true }))).toMatchObject(
    [
      { session_id: null, error: { type: "environment_archived_error" } },
      { session_id: null, error: { type: "session_rate_limited_error" } },
    ],
  );
  expect(await api.deployments.retrieve(deployment.id)).toMatchObject({ status: "paused" });
  expect(await all(api.deploymentRuns.list({ deployment_id: "depl_unknown" }))).toEqual([]);
});
