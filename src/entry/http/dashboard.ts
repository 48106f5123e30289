import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { FairlaneError } from '../../core/refusal.js';
import type { HttpRoute } from './route.js';

const FILES = [
  { url: '/', name: 'index.html', type: 'text/html', part: 'Page' },
  { url: '/dashboard/main.js', name: 'main.js', type: 'text/javascript', part: 'Script' },
  { url: '/dashboard/style.css', name: 'style.css', type: 'text/css', part: 'Style' },
  { url: '/dashboard/icon.svg', name: 'icon.svg', type: 'image/svg+xml', part: 'Icon' },
];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // The browser then refuses to make markup from any string.
  "require-trusted-types-for 'script'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
};

async function readBuilt(name: string): Promise<Buffer> {
  try {
    return await readFile(createRequire(import.meta.url).resolve(`#dashboard/${name}`));
  } catch {
    throw new FairlaneError('unavailable', 'The dashboard is not built. Run `npm run build`.');
  }
}

/** Public, because they hold no data: the page calls the API with the key that it is given. */
export const dashboardRoutes: HttpRoute[] = FILES.map(({ url, name, type, part }) => ({
  method: 'GET',
  url,
  operationId: `getDashboard${part}`,
  summary: `The dashboard’s ${part.toLowerCase()}`,
  access: 'public',
  response: type,
  async handle({ reply }) {
    const bytes = await readBuilt(name);
    reply.headers(HEADERS).type(`${type}; charset=utf-8`);
    return bytes;
  },
}));
