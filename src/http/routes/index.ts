import type { Route } from '../route.js';
import { campaignRoutes } from './campaigns.js';
import { conversationRoutes } from './conversations.js';
import { dashboardRoutes } from './dashboard.js';
import { directoryRoutes } from './directory.js';
import { eraseRoutes } from './erase.js';
import { graphRoutes } from './graph.js';
import { mediaRoutes } from './media.js';
import { messageRoutes } from './messages.js';
import { monitorRoutes } from './monitor.js';
import { nodeRoutes } from './node.js';
import { webhookRoutes } from './webhooks.js';

export const ROUTES: Route[] = [
  // In the order in which the OpenAPI document lists them.
  ...messageRoutes,
  ...campaignRoutes,
  ...conversationRoutes,
  ...eraseRoutes,
  ...mediaRoutes,
  ...directoryRoutes,
  ...webhookRoutes,
  ...graphRoutes,
  ...monitorRoutes,
  ...nodeRoutes,
  ...dashboardRoutes,
];
