import { loadSettings } from "../../config/settings.js";
import { OperatorError } from "../../support/errors.js";
import { confirm } from "../terminal.js";
import { liveCheck } from "./check.js";

export interface LiveFlags {
  channel?: string;
  yes?: boolean;
}

/** `doctor --live`. Only the report goes to standard output. Returns the exit code. */
export async function doctorLive({ channel, yes }: LiveFlags): Promise<number> {
  if (!channel || !/^[CG][A-Z0-9]+$/.test(channel)) {
    const needs = "--live needs --channel with the id of a test channel, such as C0123ABCD.";
    throw new OperatorError("bad_arguments", `${needs} \`switchboard ids\` finds it.`);
  }
  const { env } = loadSettings({ cwd: process.cwd(), env: process.env, needs: ["slack", "anthropic"] });
  const stop = new AbortController();
  // A second signal does not cut the clean-up short, since `npx` passes one Ctrl-C on as two.
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => stop.abort());
  stop.signal.addEventListener("abort", () => console.error("Stopping, which can take a minute…"));

  const report = await liveCheck({
    env,
    channel,
    signal: stop.signal,
    confirm: async () => yes || confirm("Go ahead?", stop.signal),
    tell: console.error,
  });
  if (report) console.log(report.text);
  else
    console.error(
      `Nothing was done.${process.stdin.isTTY ? "" : " With no terminal to ask in, give --yes."}`,
    );
  return report?.passed ? 0 : 1;
}
