import { catalogRoutes } from "./catalog-routes.js";
import { deploymentRoutes } from "./deployment-routes.js";
import { fileRoutes } from "./file-routes.js";
import { memoryRoutes } from "./memory-routes.js";
import type { Route } from "./route.js";
import { sessionRoutes } from "./session-routes.js";

const ROUTES = { ...sessionRoutes, ...fileRoutes, ...catalogRoutes, ...deploymentRoutes, ...memoryRoutes };

export type RouteName = keyof typeof ROUTES;

const MATCHERS = Object.entries(ROUTES).map(([name, route]) => ({
  name: name as RouteName,
  route,
  pattern: new RegExp(`^/v1/${route.path.replaceAll("*", "([^/]+)")}$`),
}));

export function findRoute(
  method: string,
  path: string,
): { name: RouteName; route: Route; ids: string[] } | undefined {
  for (const { name, route, pattern } of MATCHERS) {
    const match = route.method === method && pattern.exec(path);
    if (match) return { name, route, ids: match.slice(1) };
  }
  return undefined;
}
