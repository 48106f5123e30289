import { formatId, parseId } from '../../core/ids.js';
import { addressOf } from '../../core/message.js';
import { invalid } from '../../core/refusal.js';
import { isoTime } from '../../core/time.js';
import type { Service } from '../../service/service.js';
import { inboundContent } from '../../whatsapp/inbound.js';
import type { MessageView } from '../messages/schemas.js';
import type { Position, Reader, Received } from './queries/received.js';
import type { Conversation } from './queries/windows.js';
import type { ConversationView, InboundEntry, OutboundEntry } from './schemas.js';

/** The oldest message given so far, in each direction. */
interface Cursor {
  inbound?: Position;
  outboundId?: number;
}

/** One page of a conversation, newest first. */
export async function historyOf(
  service: Service,
  query: Conversation & Reader,
  limit: number,
  cursorText: string | undefined,
): Promise<ConversationView> {
  const cursor = cursorText === undefined ? {} : parseCursor(cursorText);
  const [{ windowClosesAtMs, optedOut, messages: inbound }, outbound] = await Promise.all([
    service.store.conversations.history({ ...query, limit: limit + 1, before: cursor.inbound }),
    outboundOf(service, query, limit + 1, cursor.outboundId),
  ]);

  const data: ConversationView['data'] = [];
  while (data.length < limit) {
    const [received, sent] = [inbound[0], outbound[0]];
    if (sent && (!received || Date.parse(sent.createdAt) >= received.atMs)) {
      data.push(outboundEntry(sent));
      cursor.outboundId = parseId('msg', sent.id);
      outbound.shift();
    } else if (received) {
      data.push(inboundEntry(received));
      cursor.inbound = received;
      inbound.shift();
    } else break;
  }
  return {
    windowClosesAt: windowClosesAtMs === undefined ? null : isoTime(windowClosesAtMs),
    optedOut,
    // A campaign's row or a scheduled message leaves long after it was queued.
    data: data.sort((a, b) => Date.parse(b.at) - Date.parse(a.at)),
    next: inbound.length + outbound.length > 0 ? formatCursor(cursor) : null,
  };
}

async function outboundOf({ store, monitor }: Service, query: Conversation & Reader, count: number, fromId?: number) {
  const found: MessageView[] = [];
  let beforeId = fromId;
  do {
    const page = await store.messages.list({
      ...query,
      withContent: true,
      withoutDrafts: true,
      beforeId,
      limit: count - found.length,
    });
    found.push(...page.views);
    beforeId = page.nextId;
  } while (beforeId !== undefined && found.length < count);
  return monitor.showWaits(found);
}

function outboundEntry(message: MessageView): OutboundEntry {
  return { direction: 'out', at: message.attempts[0]?.startedAt ?? message.createdAt, ...message };
}

function inboundEntry({ id, atMs, contact, profileName, providerId, inReplyTo, message }: Received): InboundEntry {
  return {
    direction: 'in',
    id: formatId('inb', id),
    at: isoTime(atMs),
    from: addressOf(contact),
    profileName,
    providerId,
    inReplyTo,
    content: message && inboundContent(message),
  };
}

function formatCursor({ inbound, outboundId }: Cursor): string {
  return [inbound?.atMs, inbound?.id, outboundId].map((part = 0) => part.toString(36)).join('-');
}

function parseCursor(text: string): Cursor {
  const parts = text.split('-').map((part) => Number.parseInt(part, 36));
  const [atMs = 0, id, outboundId] = parts;
  const cursor = { inbound: id ? { atMs, id } : undefined, outboundId: outboundId || undefined };
  if (parts.every(Number.isSafeInteger) && formatCursor(cursor) === text) return cursor;
  throw invalid([
    { path: 'cursor', message: 'is not one that fairlane gave out. Pass the `next` of the page before.' },
  ]);
}
