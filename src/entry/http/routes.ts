import { OPERATIONS } from '../../service/operations.js';
import { dashboardRoutes } from './dashboard.js';
import { graphRoutes } from './graph.js';
import { nodeRoutes } from './node.js';
import { type HttpRoute, routesOf } from './route.js';
import { webhookRoutes } from './webhooks.js';

export const ROUTES: HttpRoute[] = [
  ...routesOf(OPERATIONS),
  ...webhookRoutes,
  ...graphRoutes,
  ...nodeRoutes,
  ...dashboardRoutes,
];
