import { FairlaneError } from '../../core/refusal.js';
import { type MockOptions, startMock } from '../../mock/index.js';
import { count } from './output/figures.js';
import { note, show } from './output/print.js';
import { askedToEnd } from './signals.js';

interface MockFlags {
  port: number;
  latency: number;
  jitter?: number;
  rate?: number;
  webhookUrl?: string;
  webhookSecret: string;
  fault?: string[];
  seed?: number;
  ledger?: boolean;
  json?: boolean;
}

const FAULT = /^(?:(?<kind>cut|hang|html502)|(?<late>late:)?(?<code>\d{1,9}))=(?<percent>\d{1,3}(?:\.\d+)?)%$/;

export async function runMock(flags: MockFlags): Promise<void> {
  const options = optionsOf(flags);
  const ended = askedToEnd();
  const mock = await startMock(options).catch(({ code, message }: NodeJS.ErrnoException) => {
    const problem = code ? `Cannot listen on port ${flags.port} (${code}). Change --port.` : message;
    throw new FairlaneError('invalid_request', problem);
  });
  show(flags, { url: mock.url, baseUrl: mock.baseUrl }, ({ baseUrl }) => [
    `The mock provider is listening. Set an account’s baseUrl to ${baseUrl}`,
    flags.webhookUrl ? `It posts webhooks to ${flags.webhookUrl}` : 'It posts no statuses without --webhook-url.',
  ]);
  await ended;
  await mock.stop();
  const { requests, accepted, throttled } = mock.counts;
  note(`Sends: ${count(requests)}. Accepted: ${count(accepted)}. Throttled: ${count(throttled)}.`);
}

function optionsOf({ port, latency, jitter, rate, seed, ledger = false, ...flags }: MockFlags): MockOptions {
  const webhook = flags.webhookUrl ? { url: flags.webhookUrl, appSecret: flags.webhookSecret } : undefined;
  return {
    port,
    latencyMs: latency,
    jitterMs: jitter,
    rate,
    seed,
    ledger,
    webhook,
    faults: faultsOf(flags.fault ?? []),
  };
}

function faultsOf(written: string[]): MockOptions['faults'] {
  const faults = { errors: {}, failLater: {} };
  for (const text of written) {
    const { kind, late, code = '', percent } = FAULT.exec(text)?.groups ?? {};
    if (!(Number(percent) <= 100)) {
      const fix = 'Write cut, hang, html502, CODE or late:CODE, and a share of sends up to 100%, such as 131000=2%.';
      throw new FairlaneError('invalid_request', `--fault is "${text}". ${fix}`);
    }
    const group = kind ? faults : faults[late ? 'failLater' : 'errors'];
    Object.assign(group, { [kind ?? code]: Number(percent) / 100 });
  }
  return faults;
}
