import { scenario } from "../../harness/scenario.js";

scenario("an answer that cannot be rendered arrives as plain text, and the rest follow", async (world) => {
  const { run, slack, expect } = world;
  const { session, card } = await run();
  session.says(`[^a]: ${">".repeat(3500)} x <!channel> ghp_${"a1".repeat(18)}`);
  session.says("- **a finding**\n".repeat(200));
  session.says("The **next** answer.");
  session.endsTurn();

  await slack.waitForMessage({ text: "The next answer.", thread: card });
  const shown = slack
    .thread(card)
    .map(({ text }) => text)
    .join("");
  expect(shown.match(/>/g)).toHaveLength(3501);
  expect(shown).toMatch(/x <!channel> ⟨masked⟩.*The next answer/s);
  expect(shown.match(/a finding/g)).toHaveLength(200);
  expect(shown).not.toContain("**");
});
