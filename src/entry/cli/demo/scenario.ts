import type { Config } from '../../../config/schema.js';
import type { ContentOf } from '../../../whatsapp/content-types.js';
import { LOCAL } from '../defaults.js';

export const NUMBER = { name: 'shared', phoneNumberId: '200000000000001', rate: 80 };
export const PROVIDER_LATENCY_MS = 100;
export const CAMPAIGN_SIZE = 50_000;

/** A kind of urgent message that keeps coming while the campaign runs. */
export interface UrgentTraffic {
  tenant: string;
  lane: 'critical' | 'interactive';
  what: string;
  everyMs: number;
  /** With `question`, the customer writes first. */
  samples: { question?: string; content: ContentOf<'text' | 'template'> }[];
}

function template(name: string, parameter: string): ContentOf<'text' | 'template'> {
  const components = [{ type: 'body', parameters: [{ type: 'text', text: parameter }] }] as const;
  return { type: 'template', template: { name, language: { code: 'en_GB' }, components } };
}

function exchange(question: string, body: string): UrgentTraffic['samples'][number] {
  return { question, content: { type: 'text', text: { body } } };
}

export const SHOP_SUPPORT: UrgentTraffic = {
  tenant: 'shop',
  lane: 'interactive',
  what: 'replies',
  everyMs: 600,
  samples: [
    exchange('Where is my order?', 'It is with the courier, and arrives today.'),
    exchange('Do you have this in blue?', 'We do, in every size.'),
    exchange('How do I return it?', 'The label is in the box. Returns are free.'),
  ],
};

export const WORKLOADS: UrgentTraffic[] = [
  {
    tenant: 'bank',
    lane: 'critical',
    what: 'login codes',
    everyMs: 1100,
    samples: [{ content: template('login_code', '481516') }],
  },
  SHOP_SUPPORT,
  {
    tenant: 'clinic',
    lane: 'interactive',
    what: 'replies',
    everyMs: 850,
    samples: [
      exchange('Can I come on Friday?', 'Yes. Is 10:30 good?'),
      exchange('Are my results in?', 'They are. A nurse will call you today.'),
    ],
  },
];

export const CAMPAIGN = {
  tenant: 'shop',
  name: 'Spring sale',
  from: NUMBER.name,
  content: template('spring_sale', '{{coupon}}'),
};

/** Customers come after the campaign's rows, so that no number is in both. Only the mock ever sees them. */
export function phoneOf(index: number): string {
  return `+447400${String(index % 1_000_000).padStart(6, '0')}`;
}

export function recipientsCsv(): Buffer {
  const rows = Array.from({ length: CAMPAIGN_SIZE }, (_, index) => `${phoneOf(index)},SPRING-${index}\n`);
  return Buffer.from(`phone,coupon\n${rows.join('')}`);
}

export function configOf(place: { port: number; store: string; adminKey: string; baseUrl: string }): Config {
  const { port, store, adminKey, baseUrl } = place;
  const { name, ...number } = NUMBER;
  return {
    listen: `127.0.0.1:${port}`,
    store,
    adminKey,
    threads: 1,
    retention: '1h',
    // A campaign here takes over ten minutes, which is the default target, and far longer when it is throttled.
    lanes: { bulk: { targetWait: '12h' } },
    apps: { main: { appSecret: LOCAL.mockAppSecret, verifyToken: 'demo' } },
    accounts: { main: { token: 'mock-token', baseUrl } },
    numbers: { [name]: { ...number, account: 'main', tenants: ['shop', 'bank', 'clinic'] } },
    tenants: { shop: {}, bank: { criticalTemplates: ['login_code'] }, clinic: {} },
  };
}
