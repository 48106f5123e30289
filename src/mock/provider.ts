import { randomBytes } from 'node:crypto';
import { Chance } from './chance.js';
import { Faults } from './faults.js';
import { Ledger, type LedgerEntry } from './ledger.js';
import { Limits } from './limits.js';
import { MediaLibrary } from './media.js';
import { applyOptions, type MockOptions } from './options.js';
import { People } from './people.js';
import { Templates } from './templates.js';
import { Timers } from './time.js';
import { WebhookPoster } from './webhook-poster.js';

/** Everything that one mock knows. The routes and the events act on it. */
export class Provider {
  readonly ledger = new Ledger();
  readonly timers = new Timers();
  readonly faults = new Faults();
  readonly webhooks = new WebhookPoster(this.ledger.counts, this.timers);
  readonly announce: (entry: LedgerEntry) => void;
  options: MockOptions = {};
  limits = new Limits();
  people = new People();
  templates = new Templates();
  media = new MediaLibrary();
  /** For jitter and shuffling. Faults draw from their own sequence, which these then cannot disturb. */
  chance = new Chance();
  // Random, so that a sender's database never meets one id from two mocks.
  readonly #wamidPrefix = `wamid.${randomBytes(6).toString('hex')}`;
  #wamids = 0;

  constructor(announce: (entry: LedgerEntry) => void) {
    this.announce = announce;
  }

  configure(changes: MockOptions): void {
    this.options = applyOptions(this.options, changes);
    this.ledger.keepsEntries = this.options.ledger ?? true;
    this.webhooks.configure(this.options.webhook);
    if ('seed' in changes || 'faults' in changes) this.#reseed();
    if ('templates' in changes) this.templates = new Templates();
  }

  reset(): void {
    this.ledger.clear();
    this.faults.interceptor = undefined;
    this.limits = new Limits();
    this.people = new People();
    this.templates = new Templates();
    this.media = new MediaLibrary();
    this.#reseed();
  }

  newWamid(): string {
    return `${this.#wamidPrefix}${++this.#wamids}`;
  }

  /** Runs the action once the configured latency has passed. */
  afterLatency(action: () => void, extraMs = 0): void {
    const { latencyMs = 0, jitterMs } = this.options;
    this.timers.after(latencyMs + extraMs + (jitterMs ? jitterMs * this.chance.next() : 0), action);
  }

  #reseed(): void {
    this.chance = new Chance(this.options.seed);
    this.faults.configure(this.options);
  }
}
