import { gzipSync } from "node:zlib";
import type { Redis } from "ioredis";
import { expect, test } from "vitest";
import { verdictLines } from "../../../src/cli/audit/verdict.js";
import { hashAfter, idOf, type Link, sha256 } from "../../../src/run/audit/chain.js";
import { erasureEntry, gapEntry } from "../../../src/run/audit/row.js";
import { isWhole } from "../../../src/run/audit/verify.js";
import { asSettled } from "../../../src/run/calls/call.js";
import { linkOf } from "../../../src/store/audit/links.js";
import { applyAuditRetention } from "../../../src/store/audit/retention.js";
import { verifyAudit } from "../../../src/store/audit/verify.js";
import { type Feed, feedAudit } from "../../../src/store/audit.js";
import { DAY_MS, key } from "../../../src/store/keys.js";
import { createRunStore, unborn } from "../../../src/store/runs.js";
import { aCall, aRun } from "../../run/records.js";
import { all, appendAt, newRedis, rowsIn } from "./support.js";

const STOP = { action: "stop", who: "U0ANA", outcome: "run" } as const;
const textOf = (seq: number) => key.auditText("r1", sha256(`input ${seq}`));
const daysAgo = (days: number) => Date.now() - days * DAY_MS;

/** Six entries, of 11 to 1 days ago, each with an input. */
async function setUp() {
  const redis = (await newRedis())();
  for (let seq = 1; seq <= 6; seq++)
    await appendAt(redis, daysAgo(13 - 2 * seq), { run: "r1", who: `U${seq}`, input: `input ${seq}` });
  const links = (await redis.xrange(key.audit, "-", "+")).map(linkOf);
  return { redis, links, store: createRunStore(redis, DAY_MS) };
}

async function rewrite(redis: Redis, links: Link[]) {
  await redis.del(key.audit);
  for (const link of links) await redis.xadd(key.audit, idOf(link), "row", link.json, "hash", link.hash);
}

const seqsOf = async (redis: Redis, feed: Partial<Feed>) =>
  (await all(feedAudit(redis, { fromMs: 0, isWanted: () => true, ...feed }))).map(({ seq }) => seq);

test("entries from many connections at once make one chain, and a commit that fails adds none", async () => {
  const connect = await newRedis();
  const stores = [connect(), connect(), connect()].map((redis) => createRunStore(redis, DAY_MS));
  const racing = stores.flatMap((store) =>
    Array.from({ length: 100 }, (_, index) => [
      store.write(unborn(aRun({ id: `r${index}` })), { audit: [STOP] }, {}),
      store.audit({}, { ...STOP, outcome: "naïve 🙂 \ud800" }),
    ]),
  );
  await Promise.all(racing.flat());
  const redis = connect();
  expect((await rowsIn(redis)).map(({ seq }) => seq)).toEqual(Array.from({ length: 400 }, (_, at) => at + 1));
  expect(await verifyAudit(redis)).toMatchObject({ fault: undefined, last: { seq: 400 } });
});

test("verify names the first entry that was changed, removed or reordered", async () => {
  const { redis, links } = await setUp();
  const [, , third, fourth] = links;
  const replacing = (...two: Link[]) => links.toSpliced(2, 2, ...two);
  const cases: [Link[], string][] = [
    [links.with(2, { ...third, json: third.json.replace("U3", "U9") }), "entry 3 was changed"],
    [links.with(2, { ...third, json: "{" }), "entry 3 was changed"],
    [links.with(2, { ...third, atMs: third.atMs - 1 }), "entry 3 was changed"],
    [links.with(5, { ...links[5], json: "{}" }), "entry 6 was changed"],
    [links.toSpliced(2, 1), "entry 3 was removed"],
    [links.slice(2), "entry 1 was removed"],
    [links.slice(0, 4), "entry 5 was removed"],
    [[], "entry 1 was removed"],
    [replacing({ ...fourth, atMs: third.atMs }, { ...third, atMs: fourth.atMs }), "entry 3 is out of order"],
    [replacing({ ...third, json: fourth.json }, { ...fourth, json: third.json }), "entry 3 is out of order"],
    [
      replacing({ ...fourth, atMs: third.atMs, seq: 3 }, { ...third, atMs: fourth.atMs, seq: 4 }),
      "entry 3 is out of order",
    ],
  ];
  for (const [tampered, words] of cases) {
    await rewrite(redis, tampered);
    expect(verdictLines(await verifyAudit(redis))[0]).toBe(`The chain is BROKEN: ${words}.`);
  }
  await rewrite(redis, links);
  expect(isWhole(await verifyAudit(redis))).toBe(true);
});

test("an entry that was slipped in is found, and keeps no later one from being written or read", async () => {
  const { redis, store } = await setUp();
  await redis.xadd(key.audit, `${Date.now() + DAY_MS}-99`, "row", "{");
  await store.audit({}, STOP);
  expect((await rowsIn(redis)).slice(-2)).toMatchObject([{ action: "unreadable" }, { seq: 7, ...STOP }]);
  expect((await verifyAudit(redis)).fault?.seq).toBe(7);
});

test("an input must be the one that was chained, and may be gone only if an erasure follows", async () => {
  const { redis, store } = await setUp();
  await redis.hset(textOf(4), "gzip", gzipSync("something else"));
  expect((await verifyAudit(redis)).fault).toEqual({ kind: "text-changed", seq: 4 });
  await redis.del(textOf(4), textOf(2));
  await store.audit({ id: "r2" }, erasureEntry());
  expect((await verifyAudit(redis)).fault).toEqual({ kind: "text-removed", seq: 2 });
  await store.audit({ id: "r1" }, erasureEntry());
  expect((await verifyAudit(redis)).fault).toBeUndefined();
});

test("each entry is read with its own text, whichever others are gone or damaged", async () => {
  const redis = (await newRedis())();
  const texts = ["ls", "é😀".repeat(20_000), "rm a", "pwd"];
  for (const input of texts) await appendAt(redis, Date.now(), { run: "r1", input });
  const read = async () => (await rowsIn(redis)).map(({ input }) => input);
  expect(await read()).toEqual(texts);

  const name = key.auditText("r1", sha256("rm a"));
  const whole = gzipSync("rm a");
  for (const damaged of ["", "x", Buffer.alloc(20), whole.subarray(0, -9), whole.subarray(4), undefined]) {
    await (damaged === undefined ? redis.del(name) : redis.hset(name, "gzip", damaged));
    expect(await read()).toEqual(texts.with(2, undefined));
  }
});

test("a chain that was rewritten whole, or cut short, fails against a head from outside", async () => {
  const { redis, links } = await setUp();
  const forged = links.slice(0, 2);
  for (const link of links.slice(2, 5)) {
    const changed = { ...link, json: "{}" };
    forged.push({ ...changed, hash: hashAfter(forged.at(-1), changed) });
  }
  await rewrite(redis, forged);
  await redis.hset(key.auditHead, { id: idOf(forged[4]), hash: forged[4].hash });
  expect(isWhole(await verifyAudit(redis))).toBe(true);
  const verdict = await verifyAudit(redis, [links[1], links[3], links[5]]);
  expect(verdict.heads.map(({ kind }) => kind)).toEqual(["matches", "differs", "missing"]);
  expect(isWhole(verdict)).toBe(false);
});

test("a recorded loss explains the heads of its time and no other, and a feed goes on from a head", async () => {
  const { redis, links, store } = await setUp();
  await rewrite(redis, links.slice(0, 3));
  await redis.hset(key.auditHead, { id: idOf(links[2]), hash: links[2].hash });
  await store.audit({}, STOP);
  await store.audit({}, gapEntry("loss", daysAgo(4), Date.now()));
  const { heads } = await verifyAudit(redis, links.slice(2));
  expect(heads.map(({ kind }) => kind)).toEqual(["matches", "differs", "lost", "lost"]);

  expect(await seqsOf(redis, { last: links[5] })).toEqual([4, 5]);
  await expect(seqsOf(redis, { last: 6 })).rejects.toThrow("no entry 6: it ends at 5");
});

test("retention is recorded once, takes the inputs along, and excuses no other removal", async () => {
  const { redis, links } = await setUp();
  await applyAuditRetention(redis, 365 * DAY_MS);
  await Promise.all([1, 2, 3].map(() => applyAuditRetention(redis, 8 * DAY_MS)));
  await applyAuditRetention(redis, 8 * DAY_MS);
  expect((await rowsIn(redis)).map(({ seq, action }) => action ?? seq)).toEqual([3, 4, 5, 6, "retention"]);
  expect(await redis.exists(textOf(1), textOf(2))).toBe(0);
  const verdict = await verifyAudit(redis, links.slice(0, 3));
  expect([verdict.fault, ...verdict.heads.map(({ kind }) => kind)]).toEqual([
    undefined,
    "expired",
    "matches",
    "matches",
  ]);

  await applyAuditRetention(redis, 100 * DAY_MS);
  expect(Math.round((await redis.pttl(textOf(3))) / DAY_MS)).toBe(93);
  await expect(seqsOf(redis, { last: 1 })).rejects.toThrow(/Entry 2 is past the retention.*--after 2/);
  await redis.xdel(key.audit, idOf(links[2]));
  expect((await verifyAudit(redis)).fault).toEqual({ kind: "removed", seq: 3 });
});

test("a feed starts after any number, and follows with no gap or repeat", async () => {
  const { redis, store } = await setUp();
  await Promise.all(Array.from({ length: 24 }, () => store.audit({}, STOP)));
  for (let last = 0; last <= 30; last++)
    expect(await seqsOf(redis, { last })).toEqual(
      Array.from({ length: 30 - last }, (_, at) => last + at + 1),
    );

  const stop = new AbortController();
  const seen = [];
  for await (const { seq } of feedAudit(redis, {
    last: 29,
    fromMs: 0,
    isWanted: () => true,
    following: stop.signal,
  })) {
    seen.push(seq);
    if (seq === 30) await Promise.all(Array.from({ length: 450 }, () => store.audit({}, STOP)));
    if (seq === 480) stop.abort();
  }
  expect(seen).toEqual(Array.from({ length: 451 }, (_, at) => 30 + at));
});

test("a settled call's input is stored once, however many entries name it", async () => {
  const redis = (await newRedis())();
  const store = createRunStore(redis, DAY_MS);
  const input = { content: "a line of source\n".repeat(5_000) };
  const [asked, unaudited] = [aCall(), aCall({ call: "c2" })];
  const entry = (action: "vote" | "decision" | "revoke") => ({ ...STOP, action, record: asked });
  const change = async (wanted) => store.write((await store.read("r1")) ?? unborn(aRun()), wanted, {});
  await change({ calls: [asked, unaudited], inputs: { c1: input, c2: { small: true } } });
  await change({ audit: [entry("vote"), entry("decision")] });
  await change({ calls: [asked, unaudited].map((record) => asSettled(record, "allowed")) });
  await change({ audit: [entry("revoke")] });

  expect((await rowsIn(redis)).map((row) => JSON.parse(row.input))).toEqual([input, input, input]);
  expect([await store.input("r1", "c1"), await store.input("r1", "c2")]).toEqual([input, { small: true }]);
  const sizes = await Promise.all((await redis.keys("*")).map((name) => redis.memory("USAGE", name)));
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(input.content.length / 4);
});
