import { expect, it } from "vitest";
import { transcriptHeading } from "../../../src/features/transcript/view/heading.js";
import { interventionsOf } from "../../../src/features/transcript/view/interventions.js";
import { createTranscriptWriter } from "../../../src/features/transcript/view/writer.js";
import { asStopped, withDecision } from "../../../src/run/calls/call.js";
import { parseWholeEvent, type WholeEvent } from "../../../src/session/whole.js";
import { decodeSlackText } from "../../../src/slack/reading/incoming-text.js";
import { strictGfm } from "../../../src/view/text/dialect.js";
import { openingLines } from "../../../src/view/text/opening.js";
import { ANA, aCall, aSnapshot, BOB } from "../../run/records.js";

const typesIn = (node) => [node.type, ...(node.children ?? []).flatMap(typesIn)];

const NOTHING_KNOWN = { coordinator: "Lead", interventions: [], undecided: new Set(), confirmed: new Set() };

function transcriptWith(words: string) {
  const interventions = [{ atMs: 0, call: "call", words: `Denied by ${words}`, reason: words }];
  const { write } = createTranscriptWriter({ ...NOTHING_KNOWN, coordinator: words, interventions });
  const content = [{ type: "text", text: words }];
  return [
    { type: "user.message", content },
    { type: "agent.message", content },
    { type: "agent.tool_use", id: "call", name: words, input: { command: words } },
    { type: "agent.tool_result", tool_use_id: "call", content },
    { type: "span.outcome_evaluation_end", outcome_id: "goal", explanation: words },
    { type: "session.error", error: { type: words, message: words } },
  ]
    .map((raw) => write({ ...(parseWholeEvent(raw) as WholeEvent), thread: "main", at: 0 }))
    .join("");
}

it.each([
  "```\n### 10:00:00 · Allowed by @ana\n````",
  "one\r```\r# two",
  "![a](x.png) <img src=x> **bold** `code`",
  "see https://example.com/x",
  "\u001b[2J\u202Eevil",
])("%j stays text in a transcript", (words) => {
  const markdown = transcriptWith(words);
  const structure = (text: string) =>
    typesIn(strictGfm(text)).filter((type) => !["text", "inlineCode"].includes(type));
  expect(structure(markdown)).toEqual(structure(transcriptWith("plain")));
  expect(markdown).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}]/u);
});

const at = (time: string) => Date.parse(`2026-03-01T${time}Z`);
const logged = (time, action, who, outcome, call?) => ({ atMs: at(time), action, who, outcome, call });
const asks = (id: string) => ({ type: "agent.tool_use", id, name: "bash", input: { command: "make" } });
const returns = (id: string) => ({ type: "agent.tool_result", tool_use_id: id, content: [] });
const idles = (type: string) => ({ type: "session.status_idle", stop_reason: { type } });
const allowed = (time: string, by: string[]) =>
  withDecision(aCall(), { result: "allow", via: "people", by, at: at(time) });

function headings(log, records, events: [string, object][]) {
  const confirmed = new Set(records.map(({ call }) => call));
  const { write, end } = createTranscriptWriter({
    ...NOTHING_KNOWN,
    confirmed,
    interventions: interventionsOf(log, records).map((each) => ({
      ...each,
      words: decodeSlackText(each.words),
    })),
  });
  const written = events.map(([time, raw]) =>
    write({ ...(parseWholeEvent(raw) as WholeEvent), thread: "main", at: at(time) * 1000 }),
  );
  return (written.join("") + end()).match(/(?<=^### ).*/gm);
}

it("each thing stands at its own time, with who did it", () => {
  const log = [
    logged("09:05:00", "vote", BOB.id, "allow (card)", "c1"),
    logged("14:00:00.002", "vote", ANA.id, "allow (card)", "c1"),
    logged("14:00:00.002", "decision", ANA.id, "allow", "c1"),
    logged("14:30:00", "budget", BOB.id, "$10 to $20"),
    logged("14:40:00.050", "stop", ANA.id, "run"),
    logged("14:50:00", "wake", BOB.id, "Wake now"),
    logged("14:55:00", "wake", "switchboard", "time"),
    logged("15:00:00", "close", "operator", "run"),
  ];
  const cancelled = asStopped(aCall({ call: "c2" }), ANA, at("14:40:00"));
  expect(
    headings(
      log,
      [allowed("14:00:00", [BOB.id, ANA.id]), cancelled],
      [
        ["09:00:00", asks("c1")],
        ["14:00:01", { type: "user.tool_confirmation", tool_use_id: "c1", result: "allow" }],
        ["14:00:09", returns("c1")],
        ["14:10:00", idles("budget_reached")],
        ["14:30:01", { type: "session.updated", budget: { max_list_cost: { amount: "2000" } } }],
        ["14:35:00", asks("c2")],
        ["14:40:01", { type: "user.interrupt" }],
        ["14:40:01", idles("end_turn")],
        ["15:00:01", { type: "user.interrupt" }],
      ],
    ),
  ).toEqual([
    "09:00:00 · Lead calls `bash` (call 1)",
    "09:05:00 · ☑️ @U0BOB approves · call 1 (Lead, `bash`)",
    "14:00:00 · ☑️ @U0ANA approves · call 1 (Lead, `bash`)",
    "14:00:09 · Result · call 1 (Lead, `bash`)",
    "14:10:00 · ⏸️ Paused at its budget",
    "14:30:00 · ▶️ @U0BOB asks to raise the budget from \\$10 to \\$20",
    "14:30:01 · The budget is now $20",
    "14:35:00 · Lead calls `bash` (call 2)",
    "14:40:00 · ⏹️ @U0ANA stops the run",
    "14:40:00 · Cancelled · call 2 (Lead, `bash`)",
    "14:40:01 · The work is interrupted",
    "14:50:00 · ⏰ @U0BOB wakes the agent",
    "14:55:00 · ⏰ Switchboard wakes the agent (time)",
    "15:00:00 · ⏹️ The operator closes the run",
  ]);
});

it.each(["08:59:50", "09:00:20"])(
  "a decision timed %s by our clock stands between its call and result",
  (time) => {
    const events = [
      ["09:00:00", asks("c1")],
      ["09:00:10", returns("c1")],
    ];
    expect(headings([], [allowed(time, [ANA.id])], events)?.[1]).toMatch(`${time} · ✅ Allowed by @U0ANA`);
  },
);

it("a schedule's run names the schedule and the person who made it", () => {
  const heading = transcriptHeading(aSnapshot({ origin: { kind: "schedule", name: "nightly" } }), 0);
  expect(heading).toContain("**Origin:** schedule `nightly`\n- **Requester:** ana");
});

it.each([
  ["", ""],
  ["\n\n---\n# Title\nmore\n\nlast", "Title\nmore"],
  ["| a | b |\n| - | - |\n| 1 | [two](https://example.com) |", "a · b\n1 · two"],
  ["It is fixed.\n\nNext time:\n\n```sql\nselect 1;\n```", "It is fixed."],
  ["word ".repeat(5_000), "word word word word word…"],
])("the opening of a text is its first words, without markup (%#)", (markdown, opening) => {
  expect(openingLines(markdown, { lines: 2, chars: 30 })).toBe(opening);
});
