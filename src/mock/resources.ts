import { type Call, readJson, tokenOf } from './call.js';
import { type Refusal, unknownObject } from './errors.js';
import type { Json } from './ledger.js';
import { checkNumberExists, checkWabaExists, numberDetails, subscribedApps } from './numbers.js';
import type { Provider } from './provider.js';
import { receiveUpload } from './upload.js';

type Result = { body: object } | Refusal;
export type Resource = (provider: Provider, call: Call, url: URL) => Result | Promise<Result>;

export const ATTACHMENTS = '/attachments/';

/** The Graph routes other than sends, by method and edge. */
export const RESOURCES = new Map<string, Resource>([
  ['POST media', uploadMedia],
  ['GET ', (provider, call, url) => (provider.media.issued(call.id) ? readMedia : readNumber)(provider, call, url)],
  ['DELETE ', deleteMedia],
  [
    'GET message_templates',
    ({ options, templates }, { id }, url) => checkWabaExists(options, id) ?? { body: templates.page(options, id, url) },
  ],
  ['POST message_templates', createTemplate],
  [
    'DELETE message_templates',
    ({ options, templates }, { id }, url) =>
      checkWabaExists(options, id) ?? templates.delete(options, id, url.searchParams),
  ],
  [
    'GET subscribed_apps',
    ({ options }, { id }) => checkWabaExists(options, id) ?? { body: subscribedApps(options, id) },
  ],
]);

async function uploadMedia(provider: Provider, call: Call): Promise<Result> {
  const file = checkNumberExists(provider.options, call.id) ?? (await receiveUpload(call, provider.options));
  if ('code' in file) return file;
  const upload = provider.media.add({ ...file, phoneNumberId: call.id, token: tokenOf(call) });
  provider.ledger.noteUpload(upload);
  return { body: { id: upload.id } };
}

async function createTemplate({ options, templates }: Provider, { id, request }: Call): Promise<Result> {
  const body = await new Promise<Json | undefined>((resolve) => readJson(request, resolve));
  return checkWabaExists(options, id) ?? templates.create(options, id, body);
}

function readMedia({ options, media }: Provider, { id }: Call, { origin }: URL): Result {
  const upload = media.find(options, id);
  if (!upload) return unknownObject(id);
  const { mimeType, sha256, bytes } = upload;
  const url = origin + ATTACHMENTS + id;
  return { body: { messaging_product: 'whatsapp', id, url, mime_type: mimeType, sha256, file_size: bytes } };
}

function deleteMedia({ options, media }: Provider, { id }: Call): Result {
  if (!media.find(options, id)) return unknownObject(id);
  media.delete(id);
  return { body: { success: true } };
}

function readNumber({ options }: Provider, { id }: Call, url: URL): Result {
  return checkNumberExists(options, id) ?? numberDetails(options, id, url.searchParams.get('fields')?.split(','));
}
