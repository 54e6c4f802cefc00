import { expect, test } from "vitest";
import { installationOf } from "../../src/slack/directory/installation.js";

test.each([
  [{ team: { id: "T1" }, enterprise: { id: "E1" }, is_enterprise_install: false }, "T1"],
  [{ team_id: "T1", enterprise_id: "E1", is_enterprise_install: "false" }, "T1"],
  [{ team_id: "T1", enterprise_id: "E1", is_enterprise_install: "true" }, "E1"],
  [{ team: null, enterprise: { id: "E1" }, is_enterprise_install: true }, "E1"],
  [{ team: { id: "T0PARTNER" }, view: { app_installed_team_id: "T1" } }, "T1"],
  [{ team: null, user: { team_id: "T1" } }, undefined],
])("%j is for %s", (body, installation) => {
  expect(installationOf(body)).toBe(installation);
});
