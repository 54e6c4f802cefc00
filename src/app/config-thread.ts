/** The worker thread in which a reload reads the config. It answers once, and ends. */
import { parentPort, workerData } from "node:worker_threads";
import { readConfig } from "./config-reading.js";

parentPort?.postMessage(readConfig(workerData));
