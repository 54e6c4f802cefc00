import type { KnownBlock } from "@slack/types";
import { describe, expect, test } from "vitest";
import { parseConfig } from "../../src/config/settings.js";
import { stillNeeded, termsOf } from "../../src/policy/terms.js";
import { type CallRecord, callSchema } from "../../src/run/calls/call.js";
import { applyChange } from "../../src/run/change.js";
import { requestClose, stopperOf } from "../../src/run/controls/stopping.js";
import { takeIntoDecision } from "../../src/run/messages/held.js";
import type { MessageCommand } from "../../src/run/messages/message.js";
import { validateView } from "../../src/sandbox/slack/content/validate.js";
import { REVIEW_CALLS, reviewForm } from "../../src/view/forms/decisions.js";
import { escalationNote } from "../../src/view/notes.js";
import { heldOffer, wordsOf } from "../../src/view/requests/held.js";
import { requestCard } from "../../src/view/requests/request.js";
import { quorums } from "../../src/view/words.js";
import { ANA, aCall, aMessage, aRun, aSnapshot, BOB } from "../run/records.js";

const needs = { missing: [], allowance: false, agentGone: false, asking: { pieces: [], fields: [] } };
const question = (choices: string[]) =>
  aCall({ step: "respond", tool: "ask_human", question: { text: "Which?", choices } });
const rowsOf = ({ blocks }: { blocks: KnownBlock[] }) =>
  blocks.flatMap((block) => (block.type === "actions" ? [block.elements.map((each) => each.text.text)] : []));

describe("a question's choices", () => {
  test("are listed in full, with numbered buttons, when a label would be cut", () => {
    const choices = ["eu-1", "us-2"].map((end) => `Roll back the checkout service in the cluster ${end}`);
    const card = requestCard(aRun(), question(choices), needs);
    expect(JSON.stringify(card.blocks)).toContain(`1. ${choices[0]}\\n2. ${choices[1]}`);
    expect(rowsOf(card)).toEqual([["1", "2", "Respond"]]);
  });

  test("never make a row that Slack would fold", () => {
    const card = requestCard(aRun(), question([..."abcdef"]), needs);
    expect(JSON.stringify(card.blocks)).toContain("6. f");
    expect(rowsOf(card)).toEqual([[..."12345"], ["6", "Respond"]]);
  });
});

describe("held replies", () => {
  const held = (at: number, text: string, fields: Partial<MessageCommand> = {}) =>
    aMessage({ at, text, stage: { kind: "held", by: "call" }, ...fields });
  const offerOf = (...inbox: MessageCommand[]) => heldOffer(aSnapshot({}, [aCall()], inbox));

  test("of one person are offered together, in the order typed", () => {
    expect(offerOf(held(1, "no"), held(2, "use *.log"))).toEqual({
      ids: ["m1", "m2"],
      text: "2 replies from ana are held: “no\nuse *.log”",
    });
  });

  test("never overtake another person's", () => {
    expect(offerOf(held(1, "no", { author: BOB }), held(2, "yes"), held(3, "wait", { author: BOB }))).toEqual(
      {
        ids: ["m1"],
        text: "A reply from bob is held: “no”\n2 more will follow once this is settled.",
      },
    );
  });

  test("get no button unless the card shows them whole", () => {
    expect(offerOf(held(1, "no"), held(2, "x".repeat(3_000)))?.ids).toEqual(["m1"]);
    const card = requestCard(aRun(), aCall(), needs, offerOf(held(1, "x".repeat(3_000))));
    expect(rowsOf(card)).toEqual([["Allow", "Deny", "Deny with reason"]]);
  });

  test("are offered as a custom tool's result", () => {
    const card = requestCard(aRun(), aCall({ step: "respond" }), needs, offerOf(held(1, "42")));
    expect(rowsOf(card)).toEqual([["Respond", "Send as the result", "Deny and send this"]]);
  });

  test("that are only a file name it, and the file follows", () => {
    const reply = held(1, "", { files: [{ id: "F1", name: "trace.txt" }] });
    expect(wordsOf([reply])).toBe("See trace.txt in my next message.");
    expect(applyChange(aSnapshot({}, [], [reply]), takeIntoDecision([reply], "c")).inbox).toMatchObject([
      { stage: { kind: "carried" }, files: [] },
      { stage: { kind: "queued" }, files: reply.files },
    ]);
  });
});

test("Review asks for the choice first, presets none, and shows a question as one", () => {
  const { blocks, submit } = reviewForm(
    aRun(),
    [
      { record: aCall(), input: "rm old.log" },
      {
        record: question([]),
        input: '{"question":"Which?"}',
        unavailable: "Decide this one on its own card.",
      },
    ],
    0,
  );
  expect(blocks[0]).toMatchObject({ block_id: "verdict" });
  expect(submit?.text).toBe("Decide");
  expect(JSON.stringify(blocks)).toContain('"text":"Which?"');
  expect(JSON.stringify(blocks)).not.toMatch(/initial_option|\{\\"question/);
});

test.each([
  [`requester, ${BOB.id}`, {}, `<@${BOB.id}>`],
  [`${ANA.id}, ${BOB.id}`, {}, `<@${BOB.id}>`],
  [`requester, ${ANA.id}, ${BOB.id}`, { requester: "U0CAT" }, `<@${BOB.id}>`],
  ["requester, S0SRE", {}, "<!subteam^S0SRE> (not the requester)"],
])("without self-approval, [%s] names only those who can", (approvers, fields, named) => {
  const rule = `{ tool: bash, approvers: [${approvers}], self_approval: false }`;
  const config = parseConfig(`agents: { lead: { id: agent_1, environment: env_1, rules: [${rule}] } }`);
  const run = aRun(fields);
  const missing = stillNeeded(termsOf(config, run, aCall()), [], run);
  expect(quorums(missing, run.requester)).toBe(`1 approval from ${named}`);
});

test("a call that Close cancels says so, also if it is seen only afterwards", () => {
  const before = aSnapshot({}, [aCall()]);
  const after = applyChange(before, requestClose(before, ANA, 5));
  const stored = callSchema.parse([...after.calls.values()][0]);
  expect(requestCard(after.run, stored, needs).text).toContain("cancelled by ana's Close");
  expect(stopperOf(after, aCall({ call: "c2" }), 9)).toEqual(stored.stoppedBy);
});

test("once the alert has resolved, Review says so and offers only to deny", () => {
  const run = aRun({ alert: { resolvedAt: 1_000, unheard: [] } });
  const form = JSON.stringify(reviewForm(run, [{ record: aCall(), input: "rm old.log" }], 0));
  expect(form).toMatch(/Deny the ticked calls.*The alert resolved/);
  expect(form).not.toContain("Allow the ticked calls");
});

test("a Review form full of questions with listed choices is one that Slack takes", () => {
  const row = { record: question([..."abcdef"]), input: "", unavailable: "Decide this one on its own card." };
  expect(() => validateView(reviewForm(aRun(), Array(REVIEW_CALLS).fill(row), 1), "modal")).not.toThrow();
});

test("an escalation from a DM names only those whom the request can reach, and has no link", () => {
  const noteOn = (record: CallRecord) =>
    escalationNote(aRun({ channel: "D0ANA" }), [record], 60_000, ["U0CAT"]);
  expect(noteOn(aCall())).toMatch(/In ana's DM.*Only <@U0ANA> can decide\.$/);
  expect(noteOn(aCall({ forwardedTo: ["U0CAT"] }))).toMatch(/Only <@U0CAT> can decide\.$/);
});
