import { setFlagsFromString } from "node:v8";

const GROWTH_FLAG = "--heap-growing-percent";
const GROWTH_PERCENT = 40;

/** Suits V8 to a process that holds many runs and must answer quickly. */
export function tuneV8(): void {
  // On a host with memory to spare, V8 lets the heap grow to four times what is live before it collects. With many
  // runs most of the process is then garbage. An operator's own setting stands.
  const isSet = process.execArgv.some((flag) => flag.replaceAll("_", "-").startsWith(GROWTH_FLAG));
  if (!isSet) setFlagsFromString(`${GROWTH_FLAG}=${GROWTH_PERCENT}`);
  // Clicks are too rare for their code ever to grow hot, so it would stay in the interpreter.
  setFlagsFromString("--always-sparkplug");
}
