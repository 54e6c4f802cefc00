import { type DestinationStream, type Logger, pino } from "pino";

export type { Logger };

/** JSON lines, on standard output by default. Log an error under `err` or `error`. */
export function createLogger(level: string, destination?: DestinationStream): Logger {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: serializeError, error: serializeError },
    },
    destination,
  );
}

/** Returns a function to be told whether something is up. It logs only the changes. */
export function outageLog(log: Logger, what: string): (isUp: boolean) => void {
  let wasUp = true;
  return (isUp) => {
    if (isUp && !wasUp) log.info(`${what} is back`);
    if (!isUp && wasUp) log.warn(`${what} is down`);
    wasUp = isUp;
  };
}

/** The SDKs and ioredis hang requests, headers and command arguments on their errors, so fields are picked. */
function serializeError(error: unknown): object {
  if (typeof error !== "object" || error === null) return { message: String(error) };
  const { name, message, code, status, statusCode, stack } = error as Record<string, unknown>;
  return { name, message, code, status: status ?? statusCode, stack };
}
