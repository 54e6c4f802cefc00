import { describe, expect, test } from "vitest";
import { parseConfig } from "../../../src/config/settings.js";
import { afterStep, nextForAlert, withSighting } from "../../../src/features/alerts/model/alert-steps.js";
import { replay } from "../../../src/features/alerts/model/replay.js";
import { sightingOf } from "../../../src/features/alerts/model/sighting.js";
import { alertTriggers, listing } from "../../../src/features/alerts/model/triggers.js";
import { readPost } from "../../../src/features/alerts/read-post.js";
import { SENDERS } from "./senders.js";

const lead = { id: "agent_1", environment: "env_1" };

function triggersOf(settings) {
  const triggers = Object.fromEntries(
    [settings].flat().map((each, at) => [`t${at}`, { from: "B1", prompt: "Triage.", ...each }]),
  );
  const config = { agents: { lead }, channels: { C1: { approvers: ["U1"], triggers } } };
  return alertTriggers(parseConfig(JSON.stringify(config)), "C1");
}

/** What comes of each message, a minute apart. A string is a message's text, and a pair is an attachment's title and text. */
function fates(messages, settings = {}) {
  const triggers = triggersOf(settings);
  const tsOf = (minute) => `${1_800_000_000 + minute * 60}.000000`;
  const posts = messages.map((each, at) => {
    const short = Array.isArray(each) ? { attachments: [{ title: each[0], text: each[1] }] } : { text: each };
    const { edits, under, minute = at, ...content } = each.constructor === Object ? each : short;
    const ts = tsOf(edits ?? minute);
    const message = {
      text: "",
      files: [],
      bot_id: "B1",
      ts,
      thread_ts: tsOf(under ?? edits ?? minute),
      ...content,
    };
    return { post: readPost(message, edits === undefined ? undefined : tsOf(minute)), triggers };
  });
  return replay(triggers[0], posts)
    .map(({ step, isCapped }) => {
      if (isCapped) return "capped";
      if (step.do === "update") return step.needsTurn ? step.kind : `quietly-${step.kind}`;
      return step.do === "ignore" ? step.why : step.do;
    })
    .join(" ");
}

describe("sameness", () => {
  test.each([
    ["[FIRING:1] Errors", "[FIRING:12]  errors"],
    ["[FIRING:2] Errors", "[FIRING:1, RESOLVED:1] Errors"],
    ["Timeout (x3)", "Timeout (x40)"],
    ["1 alert for checkout", "7 alerts for checkout"],
    ["#101: Disk low", "#102: Disk low"],
    ["Triggered: CPU high", "Re-Triggered: CPU high"],
    ["[P1] [Triggered] CPU high", "[P1] [Re-Triggered] CPU high"],
    ["db-1 is 91% full", "db-1 is 93.5 % full"],
    ["p99 latency 1.2s over 5m", "p99 latency 900ms over 1h30m"],
    ["Queue depth: 1523", "Queue depth: 12,004"],
    ["error_rate=12, above 5", "error_rate=31, above 5"],
    ["Stuck\n*Count*\n42", "Stuck\n*Count*\n57"],
    ["Lag rose to 1200", "Lag rose to 1900"],
    ["Load is 12", "Load is 14"],
    ["3 of 5 replicas are ready", "2/5 replicas are ready"],
    ["checkout: 37 timeouts", "checkout: 41 timeouts"],
    ["Backup failed at 2026-01-31T23:59:01.5Z", "Backup failed at 2026-02-01T00:14:00Z"],
    ["Down since Sat, Jan 31, 2026 11:59 PM UTC", "Down since Sun, Feb 1, 2026 12:14 AM UTC"],
    ["Build #311 failed (request id: 9f2c-11)", "Build #312 failed (request id: 77ab-02)"],
    ["<https://a.test/1|Disk low>", "<https://a.test/2|Disk low>"],
    ["<!here> Disk low", "<!subteam^S1|@sre> Disk low"],
    ["磁盘使用率91%", "磁盘使用率95%"],
  ])("%s is repeated by %s", (a, b) => {
    expect(fates([a, b])).toBe("start count");
  });

  test.each([
    ["Disk db-1", "Disk db-2"],
    ["[FIRING:1] Disk (db-1)", "[FIRING:1] Disk (db-2)"],
    ["HTTP (500)", "HTTP (404)"],
    ["The status is 500", "The status is 404"],
    ["Many 500 errors", "Many 404 errors"],
    ["Down: db:5432", "Down: db:5433"],
    ["10.0.0.1:9100 is down", "10.0.0.2:9100 is down"],
    ["shard=3 lags", "shard=4 lags"],
    ["Stuck\n*Shard*\n3", "Stuck\n*Shard*\n4"],
    ["tenant=42 requests fail", "tenant=43 requests fail"],
    ["tenant: 42 exceeds its quota", "tenant: 43 exceeds its quota"],
    ["Traffic to 443 is blocked", "Traffic to 8080 is blocked"],
    ["Queue\nAssigned quota is used up", "Queue\nAssigned workers are gone"],
    ["node 2 restarts", "node 3 restarts"],
    ["worker #2 is stuck", "worker #3 is stuck"],
    ["version 1.2 crashes", "version 1.3 crashes"],
    ["No m5.2xlarge left", "No m5.4xlarge left"],
    ["Site (<https://a.test>) is down", "Site (<https://b.test>) is down"],
    ["Диск полон", "Сеть недоступна"],
    ["<!here>\ncheckout is down", "<!here>\npayments is down"],
    ["@here\napi is down", "@here\npayments api is down"],
    [
      ["Production alert", "checkout is down\nSee the runbook"],
      ["Production alert", "payments is down\nSee the runbook"],
    ],
    [
      ["Critical: production", "checkout is down"],
      ["Critical: production", "payments is down"],
    ],
    [
      ["[FIRING:1] HighErrorRate", "severity=warning search answers 500 to 2% of requests"],
      ["[FIRING:1] HighErrorRate", "severity=critical payments answers 500 to 40% of requests"],
    ],
  ])("%j and %j get a run each", (a, b) => {
    expect(fates([a, b])).toBe("start start");
  });

  test.each([
    ["Warn: CPU high", "Triggered: CPU high"],
    [":large_yellow_circle: api is slow", ":red_circle: api is slow"],
    [
      { attachments: [{ title: "Slow", color: "warning" }] },
      { attachments: [{ title: "Slow", color: "danger" }] },
    ],
    ["[FIRING:1] Errors (search warning)", "[FIRING:2] Errors "],
    [
      ["[FIRING:1] Disk", "db-1 is full"],
      ["[FIRING:2] Disk", "db-1 is full\ndb-2 is full"],
    ],
    [
      ["[FIRING:2] Disk", "db-1\nwarning\ndb-2\ncritical"],
      ["[FIRING:2] Disk", "db-1\ncritical\ndb-2\ncritical"],
    ],
  ])("%j is updated by %j, once", (a, b) => {
    expect(fates([a, b, b])).toBe("start changed count");
  });

  test("group_by decides instead, and what it leaves out still reaches the run", () => {
    const field = (service, text) => ({
      attachments: [{ text, fields: [{ title: "Service", value: service }] }],
    });
    const messages = [
      "Slow alertname=Api service=search pod=a",
      "Broken alertname=Api service=search pod=b",
      "Slow alertname=Api service=search pod=a",
      "Slow alertname=Api service=payments pod=a",
      field("search", "*Alertname:* Api"),
      "*alertname*\nApi\n - service = payments",
      "Slow alertname=Api",
      "Broken alertname=Api",
      "Resolved: alertname=Api service=search",
    ];
    expect(fates(messages, { group_by: ["alertname", "service"] })).toBe(
      "start changed count start changed changed start start resolve",
    );
    expect(fates(["Slow\n*Shard*\n3", "Down\n*Shard*\n3", "Down\n*Shard*\n4"], { group_by: "shard" })).toBe(
      "start changed start",
    );
  });

  test("a long message is read to its end", () => {
    const lines = (name) => Array.from({ length: 2_000 }, (_, at) => `${name}-${at} fails`).join("\n");
    const messages = [
      ["[FIRING:1] A", `${lines("db")} a`],
      ["[RESOLVED] A", lines("web")],
      ["[FIRING:1] A", `${lines("db")} b`],
    ];
    expect(fates(messages)).toBe("start no-run start");
  });
});

describe("a resolution", () => {
  test.each([
    "[RESOLVED] Disk low",
    ":white_check_mark: *Resolved:* Disk low",
    "Recovered: Disk low",
    "OK: Disk low",
    "Disk low - resolved",
    "Disk low has recovered.",
    "Disk low\nStatus: Resolved",
    { text: "Resolved", under: 0 },
    { text: "Resolved by ana", under: 0 },
    { text: "[RESOLVED] Disk low", edits: 0 },
  ])("is %j, though it does not fit match", (resolution) => {
    expect(fates(["Disk low :fire:", resolution], { match: "*🔥*" })).toBe("start resolve");
  });

  test.each([
    "The name could not be resolved",
    "Recovered panic in the handler",
    "Alert: connection closed",
    "Closed connections are piling up",
    "ok-service is down",
    "Health [OK] -> [CRITICAL]",
    "Checks\n[OK] cpu [FAIL] disk",
    "Recovery: failed on db-1",
    "Disk low\n*Acknowledged:* false",
    "Disk low\nResolved: no",
    "Replicas are missing\nOK: 3 of 5",
    "The error rate is up",
    "Breaker tripped\nState: closed",
    "Disks\nStatus: resolved\nStatus: firing",
    "Disks\nOK: db-1\nCritical: db-2",
    "[FIRING:1, RESOLVED:1] Disk low",
  ])("is not %j", (text) => {
    expect(fates([text])).toBe("start");
  });

  test("can be given in the operator's words, which leave a partly resolved group firing", () => {
    const resolved = ["*all clear*", "*resolved*"];
    const both = ["checkout is down", "payments is down"];
    expect(
      fates([...both, "All clear", "payments: all clear", "all clear", "checkout is down"], { resolved }),
    ).toBe("start start no-run resolve resolve returned");
    expect(fates(["[FIRING:2] Disk", "[FIRING:1, RESOLVED:1] Disk"], { resolved })).toBe("start count");
  });

  test.each([
    [["[RESOLVED] Disk", "severity=critical db-1 is 60% full"], "resolve"],
    [["[RESOLVED] Disk", "All is well again"], "resolve"],
    [["[RESOLVED] Disk", ""], "resolve"],
    [["[RESOLVED] Disk", "severity=critical db-2 is 60% full"], "no-run"],
    [["[RESOLVED] Disk", "severity=info the cache has grown"], "no-run"],
    [["[RESOLVED] Disk latency", "severity=critical db-1 is 60% full"], "no-run"],
    [
      { attachments: [{ title: "[RESOLVED] Disk", text: "severity=critical db-2 is 60% full" }], under: 0 },
      "no-run",
    ],
  ])("%j of a full db-1 comes to %s", (resolution, fate) => {
    expect(fates([["[FIRING:1] Disk", "severity=critical db-1 is 95% full"], resolution])).toBe(
      `start ${fate}`,
    );
  });

  test("of an alert without a run leaves its namesake firing", () => {
    const [info, page] = ["the cache has grown (ignore)", "db-1 is full"];
    const messages = [
      ["[FIRING:1] Disk", page],
      ["[FIRING:1] Disk", info],
      ["[RESOLVED] Disk", info],
    ];
    expect(fates(messages, { except: "*ignore*" })).toBe("start excepted no-run");
  });

  test("counts only for the latest number, and an acknowledgement for nothing", () => {
    const [acknowledged, closed] = ["acknowledged", "closed"].map(
      (verb) => (number) => `Ana ${verb} alert #${number} "Disk low"`,
    );
    expect(
      fates(["#101: Disk low", "#102: Disk low", acknowledged(102), closed(101), closed(7), closed(102)]),
    ).toBe("start count aside no-run no-run resolve");
  });
});

describe("an alert's life", () => {
  test.each(Object.keys(SENDERS))("as %s posts it", (name) => {
    const life = ["warning", "warning", "critical", "critical", "resolved", "critical"] as const;
    const messages = life.map((state, tick) => {
      const [firedTick, severity] = state === "resolved" ? [tick - 1, "critical" as const] : [tick, state];
      const { content, as } = SENDERS[name]({
        host: "db-1",
        state,
        severity,
        tick,
        firedTick,
        isRepeat: tick === 3,
      });
      if (as === "edit") return { ...content, edits: firedTick };
      return as && tick > 0
        ? { ...content, under: 0, subtype: as === "broadcast" ? "thread_broadcast" : undefined }
        : content;
    });
    expect(fates(messages)).toMatch(/^start count (changed|start) count resolve returned$/);
  });

  test("a broadcast or an edit that comes to fit starts a run, and a stray reply does not", () => {
    const critical = { text: "Critical: Errors" };
    const match = { match: "*Critical*" };
    expect(fates(["Warning: Errors", { ...critical, under: 0, subtype: "thread_broadcast" }], match)).toBe(
      "no-match start",
    );
    expect(fates(["Warning: Errors", { ...critical, edits: 0 }], match)).toBe("no-match start");
    expect(fates([{ ...critical, under: -1 }], match)).toBe("aside");
    expect(fates([critical, { text: "Warning: Errors", under: 0 }, { ...critical, under: 0 }], match)).toBe(
      "start quietly-changed changed",
    );
  });

  test.each([
    ["no-match", "Warning: Errors", { do: "update", needsTurn: true }],
    ["excepted", "Warning: Errors", { do: "update", needsTurn: true }],
    ["too-old", "Warning: Errors", { do: "update", needsTurn: true }],
    ["paused", "Warning: Errors", { do: "update", needsTurn: false }],
    ["other-trigger", "Warning: Errors", { do: "ignore" }],
    ["no-match", "Critical: Errors", { do: "ignore" }],
  ] as const)("with a run that waits, a message that is %s and says %j comes to %j", (misfit, text, step) => {
    const [first, next] = ["Critical: Errors", text].map((text, at) =>
      sightingOf(readPost({ ts: `${at + 1}.000000`, text, files: [] }), triggersOf({})[0]),
    );
    const alert = afterStep(withSighting(undefined, first), first, { do: "start" }, "turn", 0);
    const facts = { misfit, run: "waiting", awaitsNews: true, cooldownMs: 60_000, isCapped: false } as const;
    expect(nextForAlert(alert, next, facts)).toMatchObject(step);
  });

  test("a note or a touched-up message does not bring it back", () => {
    const later = [
      { text: "A postmortem was opened", under: 0 },
      { text: "Disk low (no buttons)", edits: 0 },
    ];
    expect(fates(["Disk low", "Resolved: Disk low", ...later])).toBe("start resolve aside aside");
  });

  test("an edit that moves only a measurement or takes it in hand is nothing", () => {
    const edits = ["Disk is 92% full", "Disk is 92% full\nStatus: Acknowledged\nAssigned to ana"];
    expect(fates(["Disk is 91% full", ...edits.map((text) => ({ text, edits: 0 }))])).toBe(
      "start unchanged unchanged",
    );
  });

  test("the cooldown counts from the last turn, and for a return from the resolution", () => {
    const at = (minute, text = "Disk low") => ({ minute, text });
    expect(
      fates([at(0), at(29), at(30), at(200, "OK: Disk low"), at(229), at(230, "OK: Disk low"), at(260)]),
    ).toBe("start count start resolve returned resolve start");
  });

  test("messages that come out of order leave it as the latest says", () => {
    const at = (minute, text) => ({ minute, text });
    expect(fates([at(0, "Disk"), at(3, "OK: Disk"), at(2, "Disk"), at(5, "Disk"), at(4, "OK: Disk")])).toBe(
      "start resolve count returned outdated",
    );
  });

  test("updates count against the cap, and what the cap held back goes with a later repeat", () => {
    const at = (minute, text) => ({ minute, text });
    const messages = [
      "Warn: A",
      "Triggered: A",
      "Warn: A",
      "Warn: A",
      "B",
      "OK: B",
      at(61, "Warn: A"),
      at(62, "Warn: A"),
    ];
    expect(fates(messages, { max_per_hour: 2, cooldown: "2h" })).toBe(
      "start changed capped count capped no-run changed count",
    );
  });
});

describe("patterns", () => {
  test.each([
    ["*🔴*", ":red_circle: Down"],
    ["*:red_circle:*", ":red_circle: Down"],
    ["*🟠*", ":large_orange_circle: Slow"],
    ["⚠ slow", ":warning: Slow"],
    ["*severity: critical*", "*Severity:* `critical`"],
    ["Critical: errors", "<https://a.test|*Critical: Errors*>"],
    ["*a.test*", "<https://a.test|Errors>"],
    ["@here*", "<!here> Down"],
    ["@here 🔴*", "<!here> :red_circle: Down"],
  ])("%s fits %s", (pattern, text) => {
    expect([fates([text], { match: pattern }), fates([text], { except: pattern })]).toEqual([
      "start",
      "excepted",
    ]);
  });

  test("the first trigger that lists the sender and fits takes a message", () => {
    expect(fates(["a", "b", "c"], [{ match: "a" }, { match: ["a", "b"] }])).toBe(
      "start other-trigger no-match",
    );
    expect(listing(triggersOf([{}, { from: "A2" }]), ["B2", "A2"]).map(({ name }) => name)).toEqual(["t1"]);
  });
});
