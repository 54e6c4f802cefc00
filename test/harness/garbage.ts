import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

export async function collectGarbage() {
  // A weak reference holds until the turn that made it is over.
  await setImmediate();
  collect();
}
