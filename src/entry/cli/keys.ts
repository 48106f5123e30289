import { randomBytes } from 'node:crypto';

export function freshKey(): string {
  return `fl_${randomBytes(24).toString('hex')}`;
}
