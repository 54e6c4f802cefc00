import { extname } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Piscina } from "piscina";
import type { TextFormat } from "../../run/delivery.js";
import type { Text } from "../../session/events.js";
import { createKeyedMutex } from "../../support/async.js";
import type { Logger } from "../../support/log.js";
import type { Timing } from "../../support/timing.js";
import { isQuick, type Rendering, renderText } from "../../view/text/render.js";
import type { RenderJob } from "./thread.js";

const POOL = {
  filename: new URL(`thread${extname(import.meta.url)}`, import.meta.url).href,
  minThreads: 0,
  /** A run uses one at a time, so its backlog leaves the other free. */
  maxThreads: 2,
  idleTimeout: 60_000,
  /** A young heap as large as the default costs tens of megabytes; the stack is the main thread's size. */
  resourceLimits: { maxYoungGenerationSizeMb: 8, stackSizeMb: 1 },
};
/** For a pool that does not answer at all. */
const GIVE_UP_MS = 60_000;

export interface RenderRequest {
  runId: string;
  source: Text;
  /** Of the pieces that are posted already. The rest must match them, however long that takes. */
  format?: TextFormat;
  signal: AbortSignal;
}

/** Renders agents' texts without holding up the event loop. It has no thread until a text needs one. */
export interface Renderer {
  /** Rejects only if the signal aborts. */
  render(request: RenderRequest): Promise<Rendering>;
  close(): Promise<void>;
}

export function createRenderer(timing: Pick<Timing, "renderMs">, log: Logger): Renderer {
  const quickTurns = createKeyedMutex();
  const threadTurns = createKeyedMutex();
  let pool: Promise<Piscina<RenderJob, Rendering>> | undefined;

  async function openPool(): Promise<Piscina<RenderJob, Rendering>> {
    const { Piscina } = await import("piscina");
    const opened = new Piscina<RenderJob, Rendering>(POOL);
    // Once a thread has failed to start, a pool starts no other, and its queue would wait for ever.
    opened.once("error", () => {
      pool = undefined;
      void opened.destroy();
    });
    return opened.on("error", (err) => log.warn({ err }, "a rendering thread failed"));
  }

  async function here({ source, format, signal }: RenderRequest): Promise<Rendering> {
    // Many quick texts in a row would be one long stall.
    await setImmediate(undefined, { signal });
    return renderText(source, format);
  }

  async function inThread(request: RenderRequest): Promise<Rendering> {
    const { runId, source, format, signal } = request;
    signal.throwIfAborted();
    pool ??= openPool();
    const job = { source, format, budgetMs: format ? undefined : timing.renderMs };
    try {
      return await (await pool).run(job, { signal: AbortSignal.timeout(GIVE_UP_MS) });
    } catch (err) {
      signal.throwIfAborted();
      log.warn({ err, run: runId }, "no thread could render a text");
      return here({ ...request, format: format ?? "plain" });
    }
  }

  return {
    render: (request) =>
      isQuick(request.source.text)
        ? quickTurns(request.runId, () => here(request))
        : threadTurns(request.runId, () => inThread(request)),
    close: async () => (await pool)?.destroy(),
  };
}
