import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { FairlaneError, invalid } from '../../core/refusal.js';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** A secret cannot be stored or read with this node's `secretsKey`. */
export class SecretsKeyError extends FairlaneError {}

/** Encrypts under `secretsKey`. A secret is bound to its `path`, so one that is copied to another entry does not open. */
export class Vault {
  readonly #key: Buffer | undefined;

  constructor(secretsKey: string | undefined) {
    if (secretsKey !== undefined) this.#key = Buffer.from(hkdfSync('sha256', secretsKey, '', 'fairlane directory', 32));
  }

  seal(path: string, secret: string): string {
    if (!this.#key) {
      const message =
        'is stored only encrypted, and there is no secretsKey. Add one to the configuration, and restart.';
      throw invalid([{ path, message }], 'invalid_config');
    }
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#key, nonce).setAAD(Buffer.from(path));
    return Buffer.concat([nonce, cipher.update(secret), cipher.final(), cipher.getAuthTag()]).toString('base64');
  }

  open(path: string, sealed: string): string {
    const refusal = (fault: string): FairlaneError =>
      new SecretsKeyError(
        'invalid_config',
        `secretsKey ${fault} the stored ${path}. Set the key that it was stored under.`,
      );
    if (!this.#key) throw refusal('is missing, and is needed to read');
    const bytes = Buffer.from(sealed, 'base64');
    try {
      const decipher = createDecipheriv(CIPHER, this.#key, bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(Buffer.from(path)).setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch {
      throw refusal('does not decrypt');
    }
  }
}
