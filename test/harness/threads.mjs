// Vitest compiles TypeScript only in its own thread. The app's worker threads inherit this file, and use tsx.
import { isMainThread } from "node:worker_threads";

if (!isMainThread) (await import("tsx/esm/api")).register();
