import { hash } from 'node:crypto';
import type { ConsumeMessage } from 'amqplib';
import { invalid } from '../../core/refusal.js';
import type { Arrival } from '../../features/messages/send.js';
import { isObject, jsonIn } from '../../schema/json.js';
import { refuseOver } from '../../schema/upload.js';

const BODY_LIMIT = { bytes: 1024 * 1024, fix: 'Send less.' };

/** Reads a delivery as a message to send. Its `priority` is the broker's business, and is not looked at. */
export function arrivalOf({ content, properties, fields }: ConsumeMessage, queue: string): Arrival {
  refuseOver(BODY_LIMIT, content.length);
  const request = parse(content);
  if (!isObject(request) || request.idempotencyKey !== undefined) return { request };
  if (properties.messageId) return { request: { ...request, idempotencyKey: properties.messageId } };

  // Without an id, only its bytes can show that a redelivery has been stored already.
  const digest = hash('sha256', `${queue}\n${properties.timestamp}\n${content}`, 'base64url');
  return { request: { ...request, idempotencyKey: `amqp:${digest}` }, isNew: !fields.redelivered };
}

function parse(content: Buffer): unknown {
  try {
    return jsonIn(content);
  } catch {
    // The parser's own words quote the text, and this refusal goes to the log.
    throw invalid([{ path: 'body', message: 'is not JSON in UTF-8.' }]);
  }
}
