import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InvalidArgumentError, program } from "commander";
import { runChaos } from "./chaos.js";

const RUNS = 6;
const MS_PER_FAULT = 500;
/** Beyond the storm: Redis's minute away, the processes' recoveries, and Slack's backlog. */
const PATIENCE_MS = 320_000;

function wholeNumber(typed: string): number {
  if (!/^\d+$/.test(typed)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(typed);
}

const { seed, faults, withoutLookup, keep } = program
  .name("npm run chaos --")
  .description(
    "Plays scripted runs on real processes through seeded faults, and counts what is lost or doubled.",
  )
  .option("--seed <number>", "decides the faults, their order and their targets", wholeNumber, 1)
  .option("--faults <number>", "how many to make; every kind is made at least once", wholeNumber, 200)
  .option("--without-lookup", "blank the look-up before a resend, to show that the run can fail")
  .option("--keep", "keep the logs even if it passes")
  .parse()
  .opts();

console.log(`Seed ${seed}, 2 slack and 2 worker processes${withoutLookup ? ", without the look-up" : ""}\n`);
const startedAt = Date.now();
const stormMs = faults * MS_PER_FAULT;
const plan = {
  seed,
  faults,
  withoutLookup,
  stormMs,
  runs: RUNS,
  respiteMs: 3_000,
  giveUpMs: stormMs + PATIENCE_MS,
};
const { hits, checks, lost, doubled, windows, evidence } = await runChaos(plan);

const row = (count: number, name: string) => console.log(`${String(count).padStart(5)}  ${name}`);
for (const [name, count] of hits) row(count, name);
console.log();
const total = [...hits.values()].reduce((sum, count) => sum + count);
row(total, "faults");
row(checks, `checks, in ${Math.round((Date.now() - startedAt) / 1000)} s`);
for (const [name, items] of Object.entries({ "repeats in a known window": windows, lost, doubled })) {
  row(items.length, name);
  for (const item of items) console.log(`         ${item}`);
}

const tooFew = total < faults || [...hits.values()].includes(0);
if (tooFew) console.log("\nSome faults found nothing to hit.");
if (tooFew || lost.length + doubled.length > 0) process.exitCode = 1;
if (process.exitCode || keep) {
  const folder = mkdtempSync(join(tmpdir(), "switchboard-chaos-"));
  for (const [name, text] of Object.entries(evidence)) writeFileSync(join(folder, name), `${text}\n`);
  console.log(`\nThe logs are in ${folder}`);
}
