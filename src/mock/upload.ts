import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Busboy, type BusboyHeaders } from '@fastify/busboy';
import type { Call } from './call.js';
import type { Refusal } from './errors.js';
import type { Upload } from './ledger.js';
import type { MockOptions } from './options.js';

export type UploadedFile = Pick<Upload, 'mimeType' | 'filename' | 'bytes' | 'sha256'>;

interface Form {
  fields: Map<string, string>;
  file?: UploadedFile;
}

const OFFICE = 'application/vnd.openxmlformats-officedocument';

/** A sticker gets the animated limit, since the mock does not look inside files. */
const SIZE_LIMITS: { size: number; unit: 'KB' | 'MB'; mimeTypes: string[] }[] = [
  { size: 500, unit: 'KB', mimeTypes: ['image/webp'] },
  { size: 5, unit: 'MB', mimeTypes: ['image/jpeg', 'image/png'] },
  { size: 16, unit: 'MB', mimeTypes: ['video/mp4', 'video/3gpp'] },
  { size: 16, unit: 'MB', mimeTypes: ['audio/aac', 'audio/amr', 'audio/mpeg', 'audio/mp4', 'audio/ogg'] },
  {
    size: 100,
    unit: 'MB',
    mimeTypes: [
      'application/pdf',
      'text/plain',
      'application/msword',
      'application/vnd.ms-excel',
      'application/vnd.ms-powerpoint',
      `${OFFICE}.wordprocessingml.document`,
      `${OFFICE}.spreadsheetml.sheet`,
      `${OFFICE}.presentationml.presentation`,
    ],
  },
];

const FORM_LIMITS = { files: 1, fields: 16, fieldSize: 1024, fileSize: 100 * 1024 ** 2 + 1 };

export async function receiveUpload({ request, query }: Call, options: MockOptions): Promise<UploadedFile | Refusal> {
  const form = await readForm(request).catch(() => undefined);
  if (!form) return { code: 100, details: 'The body must be a whole multipart/form-data form.' };
  const { fields, file } = form;
  if ((fields.get('messaging_product') ?? query?.get('messaging_product')) !== 'whatsapp') {
    return { code: 100, details: 'messaging_product must be whatsapp.' };
  }
  if (!file?.bytes) return { code: 100, details: 'file is required, and cannot be empty.' };

  const mimeType = fields.get('type')?.split(';')[0] ?? file.mimeType;
  const limit = SIZE_LIMITS.find(({ mimeTypes }) => mimeTypes.includes(mimeType));
  if (!limit) return { code: 100, details: `Files of type ${mimeType} are not supported.` };
  const maxBytes = limit.size * (options.kilobyte ?? 1024) ** (limit.unit === 'MB' ? 2 : 1);
  if (file.bytes > maxBytes) return { code: 100, details: `${mimeType} is limited to ${limit.size} ${limit.unit}.` };
  return { ...file, mimeType };
}

/** Hashes the file as it streams past. */
function readForm(request: IncomingMessage): Promise<Form> {
  return new Promise((resolve, reject) => {
    const form: Form = { fields: new Map() };
    const parser = new Busboy({ headers: request.headers as BusboyHeaders, limits: FORM_LIMITS });
    parser.on('field', (name, value) => form.fields.set(name, value));
    parser.on('file', (name, stream, filename, _encoding, mimeType) => {
      const hash = createHash('sha256');
      let bytes = 0;
      stream.on('error', reject);
      stream.on('data', (chunk: Buffer) => {
        hash.update(chunk);
        bytes += chunk.length;
      });
      stream.on('end', () => {
        if (name === 'file') form.file = { mimeType, filename, bytes, sha256: hash.digest('hex') };
      });
    });
    parser.on('error', reject).on('finish', () => resolve(form));
    request.on('error', reject).pipe(parser);
  });
}
