import { formatId } from '../../core/ids.js';
import { invalid } from '../../core/refusal.js';
import type { Settings } from '../../core/settings.js';
import { WAIT_REASONS } from '../../core/words.js';
import { readContact, storedContactOf } from '../../recipients/phones/contact.js';
import { checker } from '../../schema/checker.js';
import type { Page } from '../../schema/common.js';
import { parseTimestamp } from '../../schema/scalars.js';
import type { Service } from '../../service/service.js';
import { actingTenant, type Caller, numberFor, scopeOf } from '../tenants/caller.js';
import type { Changed, ChangeStep, MessageAction } from './queries/change.js';
import type { Filter } from './queries/find.js';
import { idIn } from './refs.js';
import { MessageFilter, MessageQuery, type MessageView } from './schemas.js';

/** A page that takes more steps than this comes back short, and its cursor goes on from there. */
const STEPS_PER_PAGE = 20;

const checkQuery = checker(MessageQuery);
const checkFilter = checker(MessageFilter);

/** The admin's search over all tenants takes a national number too, if their `defaultCountry` is the same. */
function soughtContact({ tenants }: Settings, tenant: string | undefined, to: string): string {
  if (tenant !== undefined) return storedContactOf(to, 'to', tenants.get(tenant)?.defaultCountry);
  if (to.includes('+') || typeof readContact(to) === 'string') return storedContactOf(to, 'to');
  const [country, other] = new Set(
    [...tenants.values()].flatMap(({ defaultCountry }) => defaultCountry?.toUpperCase() ?? []),
  );
  if (other === undefined) return storedContactOf(to, 'to', country);
  const message =
    'is not an international number, and the tenants’ countries differ. Name the tenant, or write it with +.';
  throw invalid([{ path: 'to', message }]);
}

/** The waits that are always stored with the message. The others are worked out when it is shown. */
const OWN_WAITS: string[] = ['pair_rate', 'conversation', 'backoff', 'category', 'upload'];

function refuseUnstored(reason: string | undefined): void {
  const isSharedWait = WAIT_REASONS.some((wait) => wait === reason && !OWN_WAITS.includes(wait));
  if (!isSharedWait && reason !== 'held_for_quality_assessment') return;
  const state = isSharedWait ? 'queued' : 'accepted';
  const message = `cannot be ${reason}, which messages are not filed under. Use the state ${state}, with tenant, from, lane or campaign.`;
  throw invalid([{ path: 'reason', message }]);
}

function filterOf(settings: Settings, caller: Caller, query: MessageQuery): Filter {
  const { tenant, from, to, campaign, since, until, state, reason, lane, providerId } = query;
  const scope = scopeOf(caller, tenant);
  refuseUnstored(reason);
  return {
    state,
    reason,
    lane,
    providerId,
    tenant: scope,
    number: from,
    contact: to === undefined ? undefined : soughtContact(settings, scope, to),
    campaign: idIn('campaign', 'cmp', campaign),
    sinceMs: since === undefined ? undefined : parseTimestamp(since, 'since'),
    untilMs: until === undefined ? undefined : parseTimestamp(until, 'until'),
  };
}

export async function listMessages(
  { settings, store, monitor }: Service,
  caller: Caller,
  query: MessageQuery = {},
): Promise<Page<MessageView>> {
  const { cursor, include, limit = 50 } = checkQuery(query);
  const filter = { ...filterOf(settings, caller, query), withContent: include === 'content' };
  const data: MessageView[] = [];
  let beforeId = idIn('cursor', 'msg', cursor);
  for (let step = 0; step === 0 || (beforeId !== undefined && data.length < limit && step < STEPS_PER_PAGE); step++) {
    const { views, nextId } = await store.messages.list({ ...filter, beforeId, limit: limit - data.length });
    data.push(...views);
    beforeId = nextId;
  }
  return { data: monitor.showWaits(data), next: beforeId === undefined ? null : formatId('msg', beforeId) };
}

const APPLIES_TO: Record<MessageAction, string[]> = { cancel: ['queued'], retry: ['failed', 'skipped', 'unknown'] };

type Change = (range: Pick<ChangeStep, 'beforeId' | 'fromId'>) => Promise<Changed>;

async function newestFirst(change: Change): Promise<number> {
  let count = 0;
  let beforeId: number | undefined;
  do {
    const step = await change({ beforeId });
    count += step.count;
    beforeId = step.nextId;
  } while (beforeId !== undefined);
  return count;
}

/** Keeps each conversation in order. A search goes newest first, so it notes where each step ends, and works back. */
async function oldestFirst(change: Change): Promise<number> {
  let count = 0;
  let fromId = 0;
  const ends: (number | undefined)[] = [undefined];
  while (ends.length > 0) {
    const beforeId = ends.pop();
    const step = await change({ beforeId, fromId });
    count += step.count;
    if (step.nextId === undefined) fromId = beforeId ?? fromId;
    else ends.push(beforeId ?? step.endId, step.nextId);
  }
  return count;
}

/** Works in small steps, between which replies go. One that breaks off can be repeated. */
export async function changeMatching(
  { settings, store }: Service,
  caller: Caller,
  action: MessageAction,
  request: MessageFilter,
) {
  const { dryRun = false, ...query } = checkFilter(request);
  if (query.state !== undefined && !APPLIES_TO[action].includes(query.state)) {
    throw invalid([
      { path: 'state', message: `is not one that ${action} applies to. Write ${APPLIES_TO[action].join(' or ')}.` },
    ]);
  }
  const filter = filterOf(settings, caller, query);
  const change: Change = (range) => store.messages.changeMatching({ ...filter, action, dryRun, ...range });
  const count = await (action === 'retry' && !dryRun ? oldestFirst(change) : newestFirst(change));
  // A misspelt name must not pass for an empty queue. One that was removed is fine for as long as it has messages.
  if (count === 0 && filter.tenant !== undefined) actingTenant(settings, caller, filter.tenant);
  if (count === 0 && filter.number !== undefined) numberFor(settings, caller.tenant, filter.number);
  return { count };
}
