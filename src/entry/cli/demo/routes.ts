import { Type } from '@sinclair/typebox';
import { MessageView } from '../../../features/messages/schemas.js';
import { checker } from '../../../schema/checker.js';
import { Fields } from '../../../schema/common.js';
import type { HttpRoute } from '../../http/route.js';
import { SHOP_SUPPORT, type UrgentTraffic } from './scenario.js';

const DemoState = Type.Object({ throttled: Type.Boolean() });
const Switch = Fields({ on: Type.Boolean() });
const checkSwitch = checker(Switch);

interface Controls {
  readonly throttled: boolean;
  throttle(on: boolean): void;
  sendOne(workload: UrgentTraffic): Promise<MessageView>;
}

/** The dashboard shows its demo controls where it finds these. */
export function demoRoutes(system: Controls): HttpRoute[] {
  return [
    {
      method: 'GET',
      url: '/demo',
      operationId: 'getDemo',
      summary: 'The state of the demo',
      access: 'admin',
      response: DemoState,
      handle: () => ({ throttled: system.throttled }),
    },
    {
      method: 'POST',
      url: '/demo/reply',
      operationId: 'sendDemoReply',
      summary: 'A customer writes, and a reply is sent',
      access: 'admin',
      status: 202,
      response: MessageView,
      handle: () => system.sendOne(SHOP_SUPPORT),
    },
    {
      method: 'POST',
      url: '/demo/throttle',
      operationId: 'throttleDemo',
      summary: 'Cut the mock provider’s limit to a quarter, or restore it',
      access: 'admin',
      body: Switch,
      response: DemoState,
      handle({ body }) {
        system.throttle(checkSwitch(body).on);
        return { throttled: system.throttled };
      },
    },
  ];
}
