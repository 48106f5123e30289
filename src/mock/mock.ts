import { EventEmitter } from 'node:events';
import * as accounts from './account-events.js';
import * as events from './events.js';
import type { Interceptor } from './faults.js';
import type { Counts, LedgerEntry, OtherCall, Upload } from './ledger.js';
import { Listener } from './listener.js';
import type { MockOptions, StatusName } from './options.js';
import { Provider } from './provider.js';
import { route } from './router.js';
import { postStatus, type StatusDetails } from './statuses.js';

/** Starts a stand-in for the WhatsApp Cloud API, by default on a free loopback port. */
export async function startMock(options: MockOptions = {}): Promise<Mock> {
  const mock = new Mock(options);
  await mock.comeBack();
  return mock;
}

/** Emits `request` for each send, once its outcome is settled and before it is answered. */
export class Mock extends EventEmitter<{ request: [LedgerEntry] }> {
  readonly #provider = new Provider((entry) => this.emit('request', entry));
  readonly #listener: Listener;

  /** Every send that arrived. */
  readonly requests: LedgerEntry[] = this.#provider.ledger.requests;
  /** The sends that were taken. */
  readonly accepted: LedgerEntry[] = this.#provider.ledger.accepted;
  /** Read receipts and typing indicators. */
  readonly receipts: LedgerEntry[] = this.#provider.ledger.receipts;
  readonly uploads: Upload[] = this.#provider.ledger.uploads;
  /** Look-ups, uploads and the other calls that are not sends. */
  readonly calls: OtherCall[] = this.#provider.ledger.calls;
  readonly counts: Counts = this.#provider.ledger.counts;

  constructor(options: MockOptions) {
    super();
    this.#provider.configure(options);
    this.#listener = new Listener(this.#provider.options, (request, response) =>
      route(this.#provider, this.url, request, response),
    );
  }

  get url(): string {
    return this.#listener.origin;
  }

  get baseUrl(): string {
    return `${this.url}/v25.0`;
  }

  /** Replaces the top-level options that are given; `undefined` restores a default. */
  configure(changes: Omit<MockOptions, 'port' | 'host' | 'tls'>): void {
    this.#provider.configure(changes);
  }

  /** Scripts the sends that follow, in place of the last interceptor. */
  intercept(interceptor?: Interceptor): void {
    this.#provider.faults.interceptor = interceptor;
  }

  /** The most sends that arrived for a number in any sliding second, refused ones included. */
  busiestSecond(phoneNumberId: string): number {
    return this.#provider.ledger.busiestSecond(phoneNumberId);
  }

  /** Forgets all that has happened, and the interceptor. The options stay. */
  reset(): void {
    this.#provider.reset();
  }

  customerWrites(inbound: events.Inbound): Promise<number> {
    return events.customerWrites(this.#provider, inbound);
  }

  customerCalls(call: events.Contact): Promise<number> {
    return events.customerCalls(this.#provider, call);
  }

  staffWrites(echo: events.Echo): Promise<number> {
    return events.staffWrites(this.#provider, echo);
  }

  setPreference(preference: events.Preference): Promise<number> {
    return events.setPreference(this.#provider, preference);
  }

  postStatus(entry: LedgerEntry, status: StatusName, details?: StatusDetails): Promise<number> {
    return postStatus(this.#provider, entry, status, details);
  }

  templateEvent(event: accounts.TemplateEvent): Promise<number> {
    return accounts.templateEvent(this.#provider, event);
  }

  numberEvent(event: accounts.NumberEvent): Promise<number> {
    return accounts.numberEvent(this.#provider, event);
  }

  accountEvent(event: accounts.AccountEvent): Promise<number> {
    return accounts.accountEvent(this.#provider, event);
  }

  postWebhook(envelope: object | string): Promise<number> {
    return this.#provider.webhooks.post(envelope);
  }

  /** Cuts every connection and refuses new ones. Webhooks still go out. */
  goDown(): Promise<void> {
    return this.#listener.close();
  }

  comeBack(): Promise<void> {
    return this.#listener.open();
  }

  async stop(): Promise<void> {
    this.#provider.timers.stop();
    await Promise.all([this.#listener.close(), this.#provider.webhooks.stop()]);
  }
}
