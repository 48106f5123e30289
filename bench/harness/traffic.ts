import { randomUUID } from 'node:crypto';
import type { SendRequest } from 'fairlane';

// The messages of every scenario, and of the peers.

const BATCH_SIZE = 1000;
export const CUSTOMERS = 100;

export const tenantName = (index: number): string => `tenant${index}`;
export const numberName = (index: number): string => `number${index}`;
export const phoneNumberId = (index: number): string => String(200_000_000_000_001 + index);

/** A different mobile number for each index below 100,000,000, scattered as a real list is. */
export const recipient = (index: number): string => `+${919_800_000_000 + ((index * 61_803_399) % 1e8)}`;

/** People who have written in, so that a text to them is a reply. */
export const customer = (index: number): string => `+${447_700_900_100 + (index % CUSTOMERS)}`;

export function template(name: string, code: string): SendRequest['content'] {
  const parameters = [name, code].map((text) => ({ type: 'text' as const, text }));
  return {
    type: 'template',
    template: { name: 'spring_sale', language: { code: 'en' }, components: [{ type: 'body', parameters }] },
  };
}

/** The numbers take turns, each with its own tenant. */
export function bulkMessage(index: number, numbers: number): SendRequest {
  const owner = index % numbers;
  const content = template(`Customer ${index}`, `SPRING-${index}`);
  return { tenant: tenantName(owner), from: numberName(owner), to: recipient(index), content };
}

export interface Load {
  count: number;
  numbers: number;
  /** The index of the first message. */
  first?: number;
  /** Gives each message an idempotency key and metadata. */
  keyed?: boolean;
}

/** In thousands, each when the one before is acknowledged. */
export async function sendBatches(
  { count, numbers, first = 0, keyed }: Load,
  enqueue: (batch: SendRequest[]) => Promise<unknown>,
): Promise<void> {
  const messageAt = (index: number): SendRequest => {
    const message = bulkMessage(index, numbers);
    return keyed ? { ...message, idempotencyKey: randomUUID(), metadata: { order: index, source: 'shop' } } : message;
  };
  for (let offset = 0; offset < count; offset += BATCH_SIZE) {
    const length = Math.min(BATCH_SIZE, count - offset);
    await enqueue(Array.from({ length }, (_, place) => messageAt(first + offset + place)));
  }
}

export function replyMessage(index: number): SendRequest {
  const content = { type: 'text' as const, text: { body: `Your order ships today. Ticket #${index}` } };
  return { tenant: tenantName(0), from: numberName(0), to: customer(index), content };
}

/** It is timed as a reply is, and goes to somebody who gets no bulk. */
export function loginCode(index: number): SendRequest {
  const components = [{ type: 'body' as const, parameters: [{ type: 'text' as const, text: `Ticket #${index}` }] }];
  const content = { type: 'template' as const, template: { name: 'login_code', language: { code: 'en' }, components } };
  return { tenant: tenantName(0), from: numberName(0), to: recipient(90_000_000 + index), content };
}

/** The index of the reply that this text holds, if it holds one. */
export function replyIndexIn(text: string): number | undefined {
  const place = text.indexOf('Ticket #');
  return place < 0 ? undefined : Number.parseInt(text.slice(place + 'Ticket #'.length), 10);
}
