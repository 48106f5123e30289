// What a tenant would otherwise need the provider's token for.

import { PassThrough, type Readable } from 'node:stream';
import { increase } from '../../core/collections.js';
import { FairlaneError } from '../../core/refusal.js';
import type { NumberSettings } from '../../core/settings.js';
import { endpointFor } from '../../runtime/context.js';
import { asObject, asText, type JsonObject, parseJson } from '../../schema/json.js';
import type { Service } from '../../service/service.js';
import type { GraphCall } from '../../transport/graph-client.js';
import { describeError } from '../../whatsapp/errors.js';
import { isMediaUrl, readReceipt } from '../../whatsapp/inbound.js';

const TIMEOUT_MS = 15_000;
/** For each tenant. Each holds a connection to the provider, on the scheduler's thread. */
const AT_ONCE = { downloads: 64, 'read receipts': 256 };
/** Meta's code for an id that it does not know, or no longer. */
const UNKNOWN_OBJECT = 100;

export interface InboundMedia {
  contentType: string;
  size: number | undefined;
  /** Read it to its end, or destroy it. */
  body: Readable;
}

const underWay = new WeakMap<Service, Map<string, number>>();

/** Returns what gives the place back. */
function takePlace(service: Service, tenant: string | undefined, kind: keyof typeof AT_ONCE): () => void {
  const counts = underWay.get(service) ?? new Map();
  underWay.set(service, counts);
  const key = `${kind} ${tenant ?? ''}`;
  if (counts.get(key) >= AT_ONCE[kind])
    throw new FairlaneError('queue_full', `${AT_ONCE[kind]} ${kind} are under way. Let one finish first.`);
  increase(counts, key);
  return () => increase(counts, key, -1);
}

export async function markRead(
  service: Service,
  tenant: string | undefined,
  number: NumberSettings,
  providerId: string,
  typing: boolean,
): Promise<void> {
  const json = readReceipt(providerId, typing, number.messagingAccountId);
  const release = takePlace(service, tenant, 'read receipts');
  const reply = await ask(service, number, { relative: `${number.phoneNumberId}/messages`, json }).finally(release);
  if (reply.error) throw refused('mark the message as read', reply.error);
}

export async function download(
  service: Service,
  tenant: string | undefined,
  number: NumberSettings,
  mediaId: string,
): Promise<InboundMedia> {
  const release = takePlace(service, tenant, 'downloads');
  try {
    const media = await openFile(service, number, mediaId);
    media.body.once('close', release);
    return media;
  } catch (error) {
    release();
    throw error;
  }
}

async function openFile(service: Service, number: NumberSettings, mediaId: string): Promise<InboundMedia> {
  const file = await ask(service, number, { relative: mediaId, query: { phone_number_id: number.phoneNumberId } });
  if (file.error) throw asObject(file.error).code === UNKNOWN_OBJECT ? gone() : refused('find the file', file.error);
  const { origin, token } = endpointFor(service.settings, number);
  const url = URL.parse(asText(file.url) ?? '');
  if (!url || !isMediaUrl(url, origin)) {
    const host = url?.host ?? 'no host';
    throw new FairlaneError(
      'provider_error',
      `The file is at ${host}, which is not the provider’s, so it was not fetched.`,
    );
  }

  const { statusCode, headers, body: bytes } = await service.engine.graph.download(url, token).catch(unanswered);
  const body = withOwnErrors(bytes);
  if (statusCode !== 200) {
    body.destroy();
    throw statusCode === 404
      ? gone()
      : new FairlaneError('provider_error', `The download failed with HTTP ${statusCode}.`);
  }
  const type = asText(file.mime_type) ?? headers['content-type']?.toString() ?? '';
  return {
    // The customer's phone chose it, and it goes into a header.
    contentType: /^[\w.+-]+\/[ -~]{1,200}$/.test(type) ? type : 'application/octet-stream',
    size: Number(headers['content-length']) || undefined,
    body,
  };
}

/** The same bytes. If they break off, that is reported as the provider's failure. */
function withOwnErrors(source: Readable): Readable {
  const body = source.pipe(new PassThrough());
  source.on('error', (error) => body.destroy(noAnswer(error)));
  // Whoever reads the body hears of an error too. Without this, one in a body that nobody reads would end the process.
  return body.on('error', () => {}).once('close', () => source.destroy());
}

/** The provider's answer, which has `error` if it refused. */
async function ask({ engine, settings }: Service, number: NumberSettings, call: GraphCall): Promise<JsonObject> {
  const { status, body } = await engine.graph.call(endpointFor(settings, number), call, TIMEOUT_MS).catch(unanswered);
  const reply = asObject(parseJson(body));
  if (status === 200 || reply.error) return reply;
  throw new FairlaneError('provider_error', `The provider answered HTTP ${status}.`);
}

function refused(task: string, error: unknown): FairlaneError {
  const { code, message } = describeError(asObject(error));
  return new FairlaneError('provider_error', `The provider would not ${task} (error ${code}): ${message}`);
}

function gone(): FairlaneError {
  return new FairlaneError('not_found', 'The provider no longer has this file. It keeps one for 7 days.');
}

function noAnswer(error: Error & { code?: unknown }): FairlaneError {
  const cause = typeof error.code === 'string' ? error.code : error.name;
  return new FairlaneError('provider_error', `The provider did not answer (${cause}).`);
}

function unanswered(error: Error): never {
  throw noAnswer(error);
}
