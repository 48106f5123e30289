import { availableParallelism } from 'node:os';

export const DEFAULTS = {
  /** Only for a file: `start()` does not listen unless it is told to. */
  listen: '127.0.0.1:8080',
  store: './fairlane.db',
  logLevel: 'info',
  // One core is left to the scheduler.
  threads: Math.max(1, Math.min(4, availableParallelism() - 1)),
  slots: 512,
  policy: 'weighted',
  sendTimeout: '30s',
  graphWait: '20s',
  deliveredWait: '30s',
  retention: '30d',
  lanes: {
    critical: {
      weight: 4,
      reservedSlots: '5%',
      ttl: '10m',
      targetWait: '1s',
      retry: { attempts: 8, first: '250ms', max: '30s' },
      promoteAfter: undefined,
    },
    interactive: {
      weight: 3,
      reservedSlots: '10%',
      ttl: '1h',
      targetWait: '2s',
      retry: { attempts: 10, first: '500ms', max: '2m' },
      promoteAfter: '10s',
    },
    bulk: {
      weight: 1,
      reservedSlots: 0,
      ttl: '72h',
      targetWait: '10m',
      retry: { attempts: 8, first: '10s', max: '30m' },
      promoteAfter: '1m',
    },
  },
  onUnknown: 'keep',
  account: { baseUrl: 'https://graph.facebook.com/v25.0', dailyReserve: '10%' },
  number: { rate: 80, reserve: '5%', pair: { burst: 45, every: '6s' } },
  tenant: { weight: 1, repliesPerInbound: 20, maxQueued: 10_000_000, maxMediaBytes: 2 ** 30 },
  autoPause: { failures: '90%', optOuts: '10%', redQuality: true, sample: 200 },
  kafka: { groupId: 'fairlane' },
  rabbitmq: { prefetch: 256 },
} as const;
