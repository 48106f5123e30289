import { open } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Readable } from 'node:stream';
import { readUtf8File } from '../../config/text-file.js';
import { FairlaneError } from '../../core/refusal.js';
import { MEDIA_TYPES, type MediaType } from '../../whatsapp/media.js';

const MAX_TEXT_MIB = 1;

const PROBLEM_OF_CODE: Record<string, string> = {
  ENOENT: 'is not there. Check the path.',
  EISDIR: 'is a folder. Name a file.',
  EACCES: 'is closed to this user. Check its owner and mode.',
  EEXIST: 'exists already, and is left as it is. Name another file.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'is not UTF-8 text. Save it as UTF-8.',
};

export function fileRefusal(path: string, { code = '' }: { code?: string | undefined }): FairlaneError {
  return new FairlaneError('invalid_file', `${path} ${PROBLEM_OF_CODE[code] ?? `cannot be used (${code}).`}`);
}

/** Opens the file first, so that a wrong path is refused before any call is made. */
export async function streamFile(path: string): Promise<Readable> {
  const file = await open(path).catch((error) => Promise.reject(fileRefusal(path, error)));
  if (!(await file.stat()).isDirectory()) return file.createReadStream();
  await file.close();
  throw fileRefusal(path, { code: 'EISDIR' });
}

export async function readTextFile(path: string): Promise<string> {
  const text = await readUtf8File(path, MAX_TEXT_MIB).catch((error) => Promise.reject(fileRefusal(path, error)));
  if (text === undefined) throw new FairlaneError('too_large', `${path} is over ${MAX_TEXT_MIB} MiB. Check the path.`);
  return text;
}

export async function readJsonFile(path: string): Promise<unknown> {
  const text = await readTextFile(path);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new FairlaneError('invalid_file', `${path} is not JSON: ${(error as Error).message}.`);
  }
}

export function mediaTypeOfFile(path: string): MediaType {
  const type = MEDIA_TYPES.find(({ extensions }) => extensions.includes(extname(path).toLowerCase()));
  if (type) return type;
  const known = MEDIA_TYPES.flatMap(({ extensions }) => extensions).join(' ');
  throw new FairlaneError('invalid_file', `${path} is of no type that WhatsApp takes. Use one of ${known}.`);
}
