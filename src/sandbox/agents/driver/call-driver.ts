import type { Call, Confirmation, CustomResult } from "../model/call.js";
import { textBlocks } from "../support.js";

export type ToolOutput = string | { error: string };

/** A tool call, as the one who plays the model sees it. */
export class CallDriver {
  readonly id: string;
  /** The confirmation that took effect. Rejects with `Interrupted` if the call closes without one. */
  readonly answer: Promise<Confirmation>;
  /** A custom tool's result. Rejects with `Interrupted` if the call closes without one, as on a denial. */
  readonly result: Promise<CustomResult & { text: string }>;
  readonly #call: Call;

  constructor(call: Call) {
    this.#call = call;
    this.id = call.id;
    this.answer = call.answer.promise;
    this.result = call.result.promise;
  }

  /** What it waits for: `confirmation`, `result`, its own end (`running`), or nothing (`closed`). */
  get stage(): Call["stage"] {
    return this.#call.stage;
  }

  /** Emits a call that was withheld. */
  arrives(): void {
    this.#call.announce();
  }

  /** The tool has run. Does nothing to a call that was denied or interrupted. */
  finish(output: ToolOutput = ""): void {
    if (this.#call.waitsOnClient) throw new Error(`${this.#call.spec.name} still waits for a ${this.stage}`);
    if (typeof output === "string") this.#call.close(output, false);
    else this.#call.close(output.error, true);
  }

  closeByServer(reason = "The call was cancelled"): void {
    const { waitsOnClient, thread } = this.#call;
    this.#call.close(reason, true);
    if (waitsOnClient) thread.proceed();
  }

  /** Another client answers: a verdict for a call that asks, or else the text of a custom tool's result. */
  answerInConsole(answer = "allow"): void {
    if (this.stage === "result") {
      this.#call.respond({
        type: "user.custom_tool_result",
        custom_tool_use_id: this.id,
        content: textBlocks(answer),
      });
    } else if (this.stage === "confirmation" && (answer === "allow" || answer === "deny")) {
      this.#call.confirm({ type: "user.tool_confirmation", tool_use_id: this.id, result: answer });
    } else throw new Error(`A call at the stage "${this.stage}" cannot be answered with "${answer}"`);
  }
}
