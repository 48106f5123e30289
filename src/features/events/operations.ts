import { Type } from '@sinclair/typebox';
import { EVENT_TYPES } from '../../core/event-types.js';
import { EVENT_LANES, matchesType, positionAt, tenantDestination } from '../../core/events.js';
import { FairlaneError, invalid } from '../../core/refusal.js';
import { checker } from '../../schema/checker.js';
import { parseDuration } from '../../schema/duration.js';
import { parseTimestamp } from '../../schema/scalars.js';
import { operation } from '../../service/operation.js';
import { actingTenant } from '../tenants/caller.js';
import { type Event, EventPage, EventQuery, ReplayRequest } from './schemas.js';

const LONGEST_WAIT_MS = 60_000;
const LANES = Object.values(EVENT_LANES);
const checkQuery = checker(EventQuery);
const checkReplay = checker(ReplayRequest);

export const eventOperations = {
  listEvents: operation({
    method: 'GET',
    url: '/v1/events',
    summary: 'Read a tenant’s events, oldest first, and wait for more',
    access: 'tenant',
    query: EventQuery,
    response: EventPage,
    async run({ settings, store, engine }, caller, query: EventQuery = {}): Promise<EventPage> {
      const { cursor, since, limit = 100, wait = '0s', ...rest } = checkQuery(query);
      const tenant = actingTenant(settings, caller, rest.tenant);
      const types = typesIn(rest.types);
      const waitMs = parseDuration(wait, 'wait');
      if (waitMs > LONGEST_WAIT_MS) throw invalid([{ path: 'wait', message: 'is too long. Write at most 60s.' }]);
      const sinceMs = since === undefined ? 0 : parseTimestamp(since, 'since');
      let after = cursor ? parseCursor(cursor) : LANES.map(() => positionBefore(sinceMs));
      let data: Event[] = [];
      await engine.delivery.logStaged();
      await engine.delivery.readers.poll(tenantDestination(tenant), waitMs, async () => {
        for (let hasMore = true; hasMore && data.length === 0; ) {
          const page = await store.events.list({ tenant, types, sinceMs, after, limit });
          ({ after, hasMore } = page);
          data = page.events.map((json) => JSON.parse(json));
        }
        return data.length > 0;
      });
      engine.directory.keys.refuseIfRevoked(caller);
      return { data, next: after.map((position) => position.toString(36)).join('.') };
    },
  }),

  replayEvents: operation({
    method: 'POST',
    url: '/v1/events/replay',
    summary: 'Post a tenant’s events of some period again',
    access: 'tenant',
    body: ReplayRequest,
    response: Type.Object({ count: Type.Integer() }),
    async run({ settings, store, clock, engine }, caller, request: ReplayRequest): Promise<{ count: number }> {
      const { since, until, ...rest } = checkReplay(request);
      const tenant = actingTenant(settings, caller, rest.tenant);
      const types = typesIn(rest.types);
      const sinceMs = parseTimestamp(since, 'since');
      const untilMs = Math.min(clock.nowMs() + 1, until === undefined ? Infinity : parseTimestamp(until, 'until'));
      if (until !== undefined && parseTimestamp(until, 'until') <= sinceMs)
        throw invalid([{ path: 'until', message: 'is not after since. Write a later time, or leave it out.' }]);
      if (!settings.tenants.get(tenant)?.events)
        throw new FairlaneError('conflict', `tenants.${tenant}.events has no url to post to. Read GET /v1/events.`);
      await engine.delivery.logStaged();
      let count = 0;
      for (const lane of LANES.filter((each) => each !== EVENT_LANES.unposted)) {
        for (let after: number | undefined = positionBefore(sinceMs); after !== undefined; ) {
          const slice = await store.events.replay({ tenant, types, lane, after, sinceMs, untilMs });
          count += slice.count;
          after = slice.after;
        }
      }
      return { count };
    },
  }),
};

const positionBefore = (atMs: number): number => Math.min(Math.max(0, positionAt(atMs)), Number.MAX_SAFE_INTEGER);

/** A misspelt type would match nothing, and look like a quiet day. */
function typesIn(given: string | string[] | undefined): string[] | undefined {
  const patterns = [given ?? []].flat().flatMap((each) => each.split(/\s*,\s*/).filter(Boolean));
  if (patterns.every((pattern) => EVENT_TYPES.some((type) => matchesType([pattern], type))))
    return patterns.length > 0 ? [...new Set(patterns)] : undefined;
  const message = `names a type that no event has. Write some of ${EVENT_TYPES.join(', ')}, or a start such as message.*.`;
  throw invalid([{ path: 'types', message }]);
}

function parseCursor(cursor: string): number[] {
  const positions = cursor
    .split('.')
    .map((part) => (/^[0-9a-z]+$/.test(part) ? Number.parseInt(part, 36) : Number.NaN));
  if (positions.length === LANES.length && positions.every(Number.isSafeInteger)) return positions;
  throw invalid([{ path: 'cursor', message: 'is not valid. Write the `next` of the page before, or leave it out.' }]);
}
