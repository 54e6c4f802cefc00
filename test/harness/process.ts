import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { BUILT, preloadTiming } from "./timing.js";
import { inProcessTurn } from "./turns.js";
import type { World } from "./world.js";

type Setting = Pick<World, "folder" | "env" | "logs" | "onClose"> & Partial<Pick<World, "scaledTiming">>;

interface Options {
  env?: Record<string, string | undefined>;
  nodeArguments?: string[];
  bin?: string;
}

/** Runs the built command in the world's folder, with the world's environment and no other. */
function launch(world: Setting, words: string[], { env, nodeArguments = [], bin = BUILT.bin }: Options) {
  const child = spawn(
    process.execPath,
    [...preloadTiming(world.scaledTiming), ...nodeArguments, bin, ...words],
    {
      cwd: world.folder,
      env: { PATH: process.env.PATH, ...world.env, ...env },
    },
  );
  const exited = once(child, "close").then(([code]) => code as number | null);
  world.onClose(() => child.kill("SIGKILL") && exited);
  return { child, exited };
}

/** A command that ends by itself, such as `audit`. */
export async function runCommand(world: Setting, words: string[], options: Options = {}) {
  const { child, exited } = launch(world, words, options);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (chunk) => {
      output[name] += chunk;
    });
  }
  const code = await exited;
  return { code, ...output };
}

export type AppProcess = Awaited<ReturnType<typeof startProcess>>;

/** `switchboard start` as a process of its own, with the world's rates and otherwise production's timing. */
export function startProcess(world: Setting, role = "all", options: Options = {}) {
  return inProcessTurn(() => startProcessNow(world, role, options));
}

/** The same without waiting for a turn, for when starts are meant to collide. */
export async function startProcessNow(world: Setting, role: string, options: Options) {
  const { child, exited } = launch(world, ["start", "--role", role], options);
  const port = await new Promise<number>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      createInterface(stream).on("line", (line) => {
        world.logs.push(`${line}\n`);
        if (line.includes("Switchboard is running")) resolve(JSON.parse(line).port);
      });
    }
    exited.then(
      (code) => reject(new Error(`It exited with ${code}:\n${world.logs.slice(-10).join("")}`)),
      reject,
    );
  });
  return {
    child,
    port,
    exited,
    /** Signals it and waits until it has gone. */
    async kill(signal: NodeJS.Signals = "SIGKILL") {
      child.kill(signal);
      return exited;
    },
  };
}
