import { hash } from 'node:crypto';

export const MIN_KEY_LENGTH = 16;

/** API keys are kept and looked up only by this hash, so neither the store nor a comparison's timing gives one away. */
export function hashKey(key: string): string {
  return hash('sha256', key, 'hex');
}
