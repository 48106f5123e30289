import { uploadMedia } from '../../api/media.js';
import { Fields, TenantName } from '../../shapes/common.js';
import { MediaView } from '../../shapes/media.js';
import { bodyStreamOf, type Route } from '../route.js';

export const mediaRoutes: Route[] = [
  {
    method: 'POST',
    url: '/v1/media',
    operationId: 'uploadMedia',
    summary: 'Store an attachment',
    access: 'tenant',
    body: 'stream',
    query: Fields({ tenant: TenantName }),
    status: 201,
    response: MediaView,
    handle: (call) =>
      uploadMedia(call.service, call.caller, {
        tenant: call.query.tenant?.toString(),
        contentType: call.request.headers['content-type'],
        body: bodyStreamOf(call),
      }),
  },
];
