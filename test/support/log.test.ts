import { expect, it } from "vitest";
import { createLogger } from "../../src/support/log.js";

it("logs an error without the request that it carries", () => {
  const lines: string[] = [];
  const log = createLogger("info", { write: (line) => void lines.push(line) });
  const err = Object.assign(new Error("Refused"), { status: 401, headers: { "x-api-key": "hunter2" } });

  log.debug("too detailed");
  log.child({ runId: "r1" }).error({ err }, "Send failed");
  log.error({ error: err });
  log.error(err);

  expect(lines).toHaveLength(3);
  expect(lines.join("")).not.toContain("hunter2");
  expect(JSON.parse(lines[0] ?? "")).toMatchObject({
    level: "error",
    runId: "r1",
    msg: "Send failed",
    err: { name: "Error", message: "Refused", status: 401, stack: err.stack },
  });
});
