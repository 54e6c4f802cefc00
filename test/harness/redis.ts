import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** By default Redis puts off a write while an fsync runs, and a kill then loses what it has acknowledged. */
const DURABLE = ["--appendonly", "yes", "--appendfsync", "no", "--save", ""];

/** A Redis of its own, with AOF, on a unix socket. It can be killed and brought back with its data. */
export async function startRedis(...extraArguments: string[]) {
  const dir = mkdtempSync(join(tmpdir(), "redis-"));
  const path = join(dir, "s");
  let server: ChildProcess | undefined;

  async function start() {
    const options = ["--port", "0", "--unixsocket", path, "--dir", dir, ...DURABLE, ...extraArguments];
    const child = spawn(process.env.REDIS_SERVER ?? "redis-server", options);
    server = child;
    await new Promise<void>((resolve, reject) => {
      let output = "";
      child.on("error", reject).on("exit", () => reject(new Error(`Redis exited:\n${output}`)));
      child.stdout.on("data", (chunk) => {
        output += chunk;
        if (/ready to accept connections/i.test(output)) resolve();
      });
    });
  }

  async function kill() {
    const child = server;
    server = undefined;
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  await start();
  return {
    /** For `REDIS_URL`, and for ioredis. */
    url: path,
    start,
    kill,
    async close() {
      await kill();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
