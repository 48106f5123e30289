import { randomBytes } from 'node:crypto';
/** What `init`, `mock` and the commands that call a daemon assume of each other. */
export const LOCAL = { listen: '127.0.0.1:8080', mockPort: 9090, mockAppSecret: 'mock-app-secret' };

export function freshKey(): string {
  return `fl_${randomBytes(24).toString('hex')}`;
}
