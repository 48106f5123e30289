import { hash } from 'node:crypto';

export const MIN_KEY_LENGTH = 16;

export function isShortKey(key: unknown): boolean {
  return typeof key === 'string' && key.length < MIN_KEY_LENGTH;
}

/** API keys are kept and looked up only by this hash, so neither the store nor a comparison's timing gives one away. */
export function hashKey(key: string): string {
  return hash('sha256', key, 'hex');
}
