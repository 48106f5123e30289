import { groupBy } from '../../core/collections.js';
import { numbersOfAccount } from '../../core/lookups.js';
import { wake } from '../../core/transitions.js';
import type { WaitReason } from '../../core/words.js';
import { MessageSet } from '../../store/messages/message-set.js';
import { idsPutOff } from '../../store/messages/search.js';
import type { StreamRecord } from '../../store/messages/streams.js';
import { type Procedure, procedure } from '../../store/procedure.js';
import { inTexts, sql } from '../../store/sql.js';
import type { Transaction } from '../../store/transaction.js';
import { queuedStreams } from './heads.js';

const WOKEN_AT_ONCE = 500;

/**
 * Ends waits for one reason, since their cause may be over: in each stream, as many as `roomIn` gives. The rest wake at
 * their own time, and whoever must still wait is put off again.
 */
export async function wakeWaiting(
  tx: Transaction,
  reason: WaitReason,
  roomIn: (stream: StreamRecord) => number,
): Promise<void> {
  const putOff = new Set((await queuedStreams(tx, reason)).map(({ id }) => id));
  for (const stream of fromAnyTenant((await queuedStreams(tx)).filter((each) => roomIn(each) > 0))) {
    if (stream.campaign !== 0) tx.announce({ kind: 'changed', key: stream });
    if (putOff.has(stream.id))
      await wakeSome.run(tx, [{ stream: stream.id, reason, count: roomIn(stream), afterId: 0 }]);
  }
}

/** Whether any tenant of these accounts has a message that was put off for the reason. */
export async function hasWaiting(tx: Transaction, reason: WaitReason, accounts: string[]): Promise<boolean> {
  const numbers = accounts.flatMap((account) => numbersOfAccount(tx.settings.numbers, account));
  const waiting = await tx.db.tuples(sql`SELECT 1 FROM streams CROSS JOIN counts
    WHERE tenant ${inTexts(numbers.flatMap(({ tenants }) => tenants))} AND campaign = 0
    AND state = 'queued' AND stream = id AND reason = ${reason} AND n > 0 LIMIT 1`);
  return waiting.length > 0;
}

/** The first to wake gets room that is enough for only one, so no tenant is always first. */
function fromAnyTenant(streams: StreamRecord[]): StreamRecord[] {
  const byTenant = [...groupBy(streams, ({ tenant }) => tenant).values()];
  const first = Math.floor(Math.random() * byTenant.length);
  return [...byTenant.slice(first), ...byTenant.slice(0, first)].flat();
}

interface Waking {
  stream: number;
  reason: WaitReason;
  count: number;
  afterId: number;
}

const wakeSome: Procedure<Waking, void> = procedure(
  async (tx, waking) => {
    const { stream, reason, count, afterId } = waking;
    const ids = await idsPutOff(tx, stream, reason, afterId, Math.min(count, WOKEN_AT_ONCE));
    await (await MessageSet.byIds(tx, ids)).apply((message) => wake(message, tx.nowMs));
    const last = ids[WOKEN_AT_ONCE - 1];
    if (last && count > ids.length) tx.later(wakeSome, { ...waking, count: count - ids.length, afterId: last });
  },
  { background: true },
);
