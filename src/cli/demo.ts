import { type Command, InvalidArgumentError } from "commander";
import { untilSignalled } from "./terminal.js";

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("Give a port, up to 65535.");
  return Number(text);
}

export function registerDemo(program: Command): void {
  program
    .command("demo")
    .description("try it in a browser, with a local Slack and scripted agents")
    .option("--live", "use the real Managed Agents service, with ANTHROPIC_API_KEY")
    .option("--port <port>", "serve the page on this port (default: any free one)", parsePort)
    .action(async (options: { live?: boolean; port?: number }) => {
      const signalled = untilSignalled();
      // No other command loads the sandbox.
      const { startDemo } = await import("./demo/stage.js");
      const demo = await startDemo(options);
      console.log(`${demo.about}\n\nOpen ${demo.url} and press Ctrl-C when you are done.`);
      await signalled;
      await demo.close();
      process.exit();
    });
}
