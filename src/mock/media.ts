import { createHash, randomInt } from 'node:crypto';
import type { Refusal } from './errors.js';
import type { Upload } from './ledger.js';
import type { MockOptions } from './options.js';
import { DAY_MS, nowMs } from './time.js';

/** What is known of each uploaded file. Only the bytes of a customer's attachment are kept. */
export class MediaLibrary {
  /** A deleted file keeps its key, to tell it from an id that a test made up. */
  readonly #uploads = new Map<string, Upload | undefined>();
  readonly #bytes = new Map<string, Buffer>();

  add(file: Omit<Upload, 'id' | 'atMs'>): Upload {
    const upload = { id: String(700_000_000_000_000 + randomInt(10 ** 14)), atMs: nowMs(), ...file };
    this.#uploads.set(upload.id, upload);
    return upload;
  }

  addInbound(phoneNumberId: string, mimeType: string, bytes: Buffer): Upload {
    const sha256 = createHash('sha256').update(bytes).digest('hex');
    const upload = this.add({ phoneNumberId, token: '', mimeType, filename: '', bytes: bytes.length, sha256 });
    this.#bytes.set(upload.id, bytes);
    return upload;
  }

  download(options: MockOptions, id: string): { mimeType: string; bytes: Buffer } | undefined {
    const [upload, bytes] = [this.find(options, id), this.#bytes.get(id)];
    return upload && bytes && { mimeType: upload.mimeType, bytes };
  }

  issued(id: string): boolean {
    return this.#uploads.has(id);
  }

  find({ mediaLifetimeMs = 30 * DAY_MS }: MockOptions, id: string): Upload | undefined {
    const upload = this.#uploads.get(id);
    return upload && nowMs() < upload.atMs + mediaLifetimeMs ? upload : undefined;
  }

  delete(id: string): void {
    this.#uploads.set(id, undefined);
    this.#bytes.delete(id);
  }

  checkUse(options: MockOptions, id: string | undefined, phoneNumberId: string): Refusal | undefined {
    if (id === undefined || !(options.strictMedia || this.issued(id))) return undefined;
    if (this.find(options, id)?.phoneNumberId === phoneNumberId) return undefined;
    return { code: options.badMediaCode ?? 131009, details: `Media ${id} has lapsed, or is not this number's.` };
  }
}
