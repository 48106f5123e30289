import { subscribe } from 'node:diagnostics_channel';
import { type Inbound, type Mock, type MockOptions, startMock } from 'fairlane/mock';
import { expose } from '../harness/remote.js';
import { nowMs } from '../harness/time.js';
import { replyIndexIn } from '../harness/traffic.js';

let mock: Mock;
const replyArrivals = new Map<number, number>();
const webhookWaitsMs: number[] = [];

/** The mock's only requests are its webhooks, so undici's own reports time them. */
function timeWebhooks(): void {
  const startsMs = new WeakMap<object, number>();
  const requestOf = (report: unknown): object => (report as { request: object }).request;
  subscribe('undici:request:create', (report) => startsMs.set(requestOf(report), nowMs()));
  subscribe('undici:request:headers', (report) =>
    webhookWaitsMs.push(nowMs() - (startsMs.get(requestOf(report)) as number)),
  );
}

const program = expose({
  async listen(options: MockOptions): Promise<string> {
    mock = await startMock(options);
    mock.on('request', ({ body }) => {
      const reply = replyIndexIn(body.text?.body ?? '');
      if (reply !== undefined) replyArrivals.set(reply, nowMs());
    });
    timeWebhooks();
    return mock.baseUrl;
  },
  configure: (changes: MockOptions) => mock.configure(changes),
  goDown: () => mock.goDown(),
  comeBack: () => mock.comeBack(),
  customerWrites: (inbound: Inbound) => mock.customerWrites(inbound),
  counts: () => ({ ...mock.counts, atMs: nowMs() }),
  busiestSecond: (phoneNumberId: string) => mock.busiestSecond(phoneNumberId),
  accepted: () =>
    mock.accepted.map(({ phoneNumberId, to, wamid, callbackData }) => ({ phoneNumberId, to, wamid, callbackData })),
  replyArrivals: () => replyArrivals,
  /** Those since the last call. */
  takeWebhookWaitsMs: () => webhookWaitsMs.splice(0),
});
export type MockProgram = typeof program;
