import type { Readable } from 'node:stream';
import { uploadMedia } from '../../api/media.js';
import { Fields, TenantName } from '../../shapes/common.js';
import { MediaView } from '../../shapes/media.js';
import type { Call, Route } from '../route.js';

/** For a route whose body is a `stream`. Stopping early leaves the socket open, so the caller still hears why. */
export function bodyStreamOf({ request }: Call): AsyncIterable<Uint8Array> {
  return (request.raw as Readable).iterator({ destroyOnReturn: false });
}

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
