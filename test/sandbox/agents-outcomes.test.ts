import { expect, test } from "vitest";
import { message, refused, setUp } from "./agents-setup.js";

const outcome = (fields = {}) => ({
  type: "user.define_outcome",
  description: "Fix the build",
  rubric: { type: "text", content: "All tests pass" },
  ...fields,
});
const ends = (session) => session.events.filter(({ type }) => type === "span.outcome_evaluation_end");

test("an outcome is graded until its iterations are used up, and only then may another follow", async () => {
  const { api, start } = await setUp();
  const { id, session, send } = await start();
  const [echo] = (await send(outcome({ max_iterations: 2 }))).data;
  expect(echo).toMatchObject({
    outcome_id: expect.stringMatching(/^outc_/),
    processed_at: expect.any(String),
  });
  session.grades("needs_revision", "Two fail");
  await expect(send(outcome())).rejects.toMatchObject(refused(/one outcome/));
  await send(message("look at the linker"));
  session.grades("needs_revision", "One fails");
  expect(ends(session)).toMatchObject([
    { iteration: 0, result: "needs_revision" },
    { iteration: 1, result: "max_iterations_reached" },
  ]);

  await send(outcome());
  await send({ type: "user.interrupt" });
  expect(ends(session).at(-1)).toMatchObject({ result: "interrupted", outcome_evaluation_start_id: "" });
  expect((await api.sessions.retrieve(id)).outcome_evaluations).toMatchObject([
    { outcome_id: echo.outcome_id, iteration: 1, explanation: "One fails" },
    { result: "interrupted" },
  ]);
});

test("an outcome past the API's limits is refused", async () => {
  const { send } = await (await setUp()).start();
  for (const fields of [
    { max_iterations: 21 },
    { description: [{ type: "text", text: "blocks" }] },
    { rubric: { type: "text", content: "x".repeat(262_145) } },
  ])
    await expect(send(outcome(fields))).rejects.toMatchObject({ status: 400 });
});
