import type { Settings } from "../settings.js";
import { Catalog } from "./catalog.js";
import type { Deployment, DeploymentRun } from "./deployments.js";
import type { EventFaults } from "./event-faults.js";
import { FileStore } from "./files.js";
import type { Session } from "./session.js";

/** Everything that one organisation has. */
export interface Service {
  settings: Settings;
  faults: EventFaults;
  catalog: Catalog;
  files: FileStore;
  /** The sessions that still exist. */
  sessions: Map<string, Session>;
  /** Every session ever made, oldest first, so that a deletion moves no cursor. */
  created: Session[];
  deployments: Map<string, Deployment>;
  /** Oldest first. */
  deploymentRuns: DeploymentRun[];
  onFirstMessage(session: Session): void;
}

export function createService(
  settings: Settings,
  faults: EventFaults,
  onFirstMessage: Service["onFirstMessage"],
): Service {
  return {
    settings,
    faults,
    catalog: new Catalog(),
    files: new FileStore(),
    sessions: new Map(),
    created: [],
    deployments: new Map(),
    deploymentRuns: [],
    onFirstMessage,
  };
}
