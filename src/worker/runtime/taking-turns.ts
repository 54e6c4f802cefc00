import { type Job, type Processor, Worker, type WorkerOptions } from "bullmq";
import { sleep } from "../../support/async.js";

/**
 * Redis gives a job to the worker that has waited longest, but BullMQ then wakes the next one too, and both race
 * to wait again. The one nearer to Redis would win every time, so the one that got the job stands back a moment.
 */
export class TurnTakingWorker<Data> extends Worker<Data> {
  private readonly standBackMs: number;
  private hadItsTurn = false;

  constructor(queue: string, process: Processor<Data>, options: WorkerOptions, standBackMs: number) {
    super(queue, process, options);
    this.standBackMs = standBackMs;
  }

  protected override async moveToActive(token: string, name?: string): Promise<Job<Data>> {
    const job = await super.moveToActive(token, name);
    // Only once the queue is empty, so that a backlog is taken at full speed.
    if (!job && this.hadItsTurn) await sleep(this.standBackMs);
    this.hadItsTurn = Boolean(job);
    return job;
  }
}
