import { Type } from '@sinclair/typebox';
import { Fields, TenantName } from '../../schema/common.js';
import { operation } from '../../service/operation.js';
import { MediaView } from './schemas.js';
import { deleteMedia, uploadMedia } from './store-file.js';

export const mediaOperations = {
  uploadMedia: operation({
    method: 'POST',
    url: '/v1/media',
    summary: 'Store an attachment',
    access: 'tenant',
    role: 'send',
    body: 'stream',
    query: Fields({ tenant: TenantName }),
    status: 201,
    response: MediaView,
    fromHttp: ({ query, header, body }) => [
      { tenant: query.tenant?.toString(), contentType: header('content-type'), body },
    ],
    run: uploadMedia,
  }),

  deleteMedia: operation({
    method: 'DELETE',
    url: '/v1/media/:id',
    summary: 'Delete an attachment',
    access: 'tenant',
    role: 'send',
    response: Type.Object({ id: Type.String() }),
    run: deleteMedia,
  }),
};
