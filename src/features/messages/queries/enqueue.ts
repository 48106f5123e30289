import { awaitsCategory, classify, isListedCritical, type LaneEvidence, mayBeReply } from '../../../core/classify.js';
import { groupBy, increase, sum } from '../../../core/collections.js';
import { charsOf, type Draft, messageOf, type Placement } from '../../../core/draft.js';
import type { Message } from '../../../core/message.js';
import { FairlaneError, invalid } from '../../../core/refusal.js';
import type { Category } from '../../../core/words.js';
import { busyUrgentStreams, queuedByTenant } from '../../../store/messages/counts.js';
import { addMessages } from '../../../store/messages/message-set.js';
import { merged, type Traits } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { Categories } from '../../consent/queries/categories.js';
import { lockPeople, namesInOrder } from '../../conversations/queries/locks.js';
import { Windows } from '../../conversations/queries/windows.js';
import { keepMedia, type MediaFile, selectMedia } from '../../media/queries/files.js';
import type { MessageView } from '../schemas.js';
import { dropKeysOfTwins, type FirstRequest, isRepeatOf, keyOf, messagesByKey, readStagedRepeats } from './repeats.js';
import { awaitCategory } from './unknown-category.js';
import { messageView } from './view.js';

/** A larger batch waits behind dispatch. */
const SMALL_BATCH = 32;
/** This much text takes about as long as a row. */
const CHARS_PER_ROW = 2000;

/** Stored wholly or not at all. */
export interface Submission {
  drafts: Draft[];
  inBatch: boolean;
  /** Its sender looked for room first, and cannot give it back. */
  pastMaxQueued?: boolean;
}

/** A new message's placement, or the message that its idempotency key already names. */
export type Queued = Placement | MessageView;

export const enqueue = merged(
  async (tx, submissions: Submission[]): Promise<(Queued[] | FairlaneError)[]> => {
    const intake = await Intake.prepare(tx, submissions);
    const results: (Queued[] | FairlaneError)[] = [];
    for (const submission of submissions) results.push(intake.refusalOf(submission) ?? (await intake.take(submission)));
    await intake.save();
    return results;
  },
  queuing(({ drafts }: Submission) => drafts),
);

/** For a call that queues one tenant's drafts. */
export function queuing<Input>(draftsOf: (input: Input) => Draft[]): Traits<Input> {
  const isLarge = (input: Input): boolean => draftsOf(input).length > SMALL_BATCH;
  return {
    background: isLarge,
    connection: (input) => (isLarge(input) ? 'long' : 'urgent'),
    size: (input) => draftsOf(input).length + sum(draftsOf(input), charsOf) / CHARS_PER_ROW,
    contacts: (input) => (isLarge(input) ? [] : draftsOf(input).flatMap((draft) => namesInOrder(draft, 'send'))),
    owner: (input) => draftsOf(input)[0]?.tenant,
  };
}

function evidenceOf(
  tx: Transaction,
  draft: Draft,
  inBatch: boolean,
  category?: Category,
  windows?: Windows,
): LaneEvidence {
  const { template, tenant, options } = draft;
  return {
    requestedLane: options?.lane,
    isTemplate: template !== undefined,
    isListed: isListedCritical(tx.settings.tenants.get(tenant), template),
    category,
    inBatch,
    windowIsOpen: !!windows?.isOpen(draft, Math.max(tx.nowMs, options?.sendAtMs ?? 0)),
    hasReplyBudget: !!windows?.hasReplyBudget(draft, tenant),
  };
}

/** By tenant, with what this transaction has added. The stored counts follow only as it ends. */
class QueuedSoFar extends Map<string, number> {}

class Intake {
  private readonly added: Message[] = [];
  /** For each attachment, the latest deadline of a message that needs it. */
  private readonly neededUntilMs = new Map<string, number>();

  private constructor(
    private readonly tx: Transaction,
    private readonly byKey: Map<string, Message>,
    private readonly queued: Map<string, number>,
    private readonly media: Map<string, MediaFile>,
    private readonly possibleReplies: Set<Draft>,
    private readonly windows: Windows,
    private readonly categories: Categories,
    /** Reserved for each tenant's drafts, last first. */
    private readonly ids: Map<string, number[]>,
  ) {}

  /** Reads all that the submissions need, in a few statements however many they are. */
  static async prepare(tx: Transaction, submissions: Submission[]): Promise<Intake> {
    const drafts = ([] as Draft[]).concat(...submissions.map((submission) => submission.drafts));
    const singles = submissions.flatMap((submission) => (submission.inBatch ? [] : submission.drafts));
    const possibleReplies = singles.filter((draft) => mayBeReply(evidenceOf(tx, draft, false)));
    const withOptions = drafts.filter(({ options }) => options);
    const byTenant = groupBy(drafts, ({ tenant }) => tenant);
    const tenants = [...byTenant.keys()];
    const categories = new Categories();
    for (const { number, template } of drafts) categories.want(number, template);
    lockPeople(
      tx,
      possibleReplies.map(({ contact }) => contact),
    );
    // Asked together, they take the round trips of the slowest.
    const [byKey, stored, busy, media, windows, ids] = await Promise.all([
      messagesByKey(
        tx,
        withOptions.flatMap((draft) => keyOf(draft) ?? []),
      ),
      queuedByTenant(tx.db, tenants),
      busyUrgentStreams(tx.db, tenants),
      selectMedia(
        tx,
        withOptions.flatMap(({ options }) => options?.mediaIds ?? []),
      ),
      Windows.load(tx, possibleReplies),
      tx.db.nextIds('messages', drafts.length),
      categories.load(tx),
    ]);
    const queued = tx.memory(QueuedSoFar);
    for (const [tenant, count] of stored) if (!queued.has(tenant)) queued.set(tenant, count);
    for (const stream of busy) tx.urgent.mustRead(stream);
    dropKeysOfTwins(withOptions, byKey);
    await readStagedRepeats(tx, withOptions, byKey);
    // A tenant's messages get neighbouring ids, so that they share rows of the queue.
    const idsByTenant = new Map([...byTenant].map(([tenant, own]) => [tenant, ids.splice(0, own.length).reverse()]));
    return new Intake(tx, byKey, queued, media, new Set(possibleReplies), windows, categories, idsByTenant);
  }

  refusalOf({ drafts, inBatch, pastMaxQueued }: Submission): FairlaneError | undefined {
    const firsts = new Map<string, Draft>();
    const wanted = new Map<string, number>();
    for (const [index, draft] of drafts.entries()) {
      const at = (field: string): string => (inBatch ? `messages[${index}].${field}` : field);
      const key = keyOf(draft);
      const earlier = key && this.firstRequest(key, firsts.get(key));
      if (earlier && !isRepeatOf(earlier, draft)) {
        const message = 'was already used for a different message. Use a new key for each new message.';
        return invalid([{ path: at('idempotencyKey'), message }], 'idempotency_conflict');
      }
      if (earlier) continue;
      if (key) firsts.set(key, draft);
      if ((draft.options?.expiresAtMs ?? Infinity) <= this.tx.nowMs) {
        return invalid([{ path: at('expiresAt'), message: 'is in the past. Write a later time, or use ttl.' }]);
      }
      const missing = draft.options?.mediaIds?.find((id) => this.media.get(id)?.tenant !== draft.tenant);
      if (missing) {
        const message = `names the attachment ${missing}, which this tenant does not have. Upload it to /v1/media first.`;
        return invalid([{ path: at('content'), message }]);
      }
      increase(wanted, draft.tenant);
    }
    if (pastMaxQueued) return undefined;
    for (const [tenant, count] of wanted) {
      const full = refusalIfFull(this.tx, tenant, this.queued.get(tenant) ?? 0, count);
      if (full) return full;
    }
    return undefined;
  }

  async take({ drafts, inBatch }: Submission): Promise<Queued[]> {
    const { db, session, settings, nowMs } = this.tx;
    const results: Queued[] = [];
    for (const draft of drafts) {
      const key = keyOf(draft);
      const earlier = key === undefined ? undefined : this.byKey.get(key);
      if (earlier) {
        results.push(messageView(earlier, session.streams.get(earlier.stream), nowMs));
        continue;
      }
      const windows = this.possibleReplies.has(draft) ? this.windows : undefined;
      const category = this.categories.of(draft.number, draft.template);
      const evidence = evidenceOf(this.tx, draft, inBatch, category, windows);
      const { lane, reason, kind } = classify(evidence);
      const name = { tenant: draft.tenant, number: draft.number, lane, kind, campaign: 0, timeZone: '' };
      const stream = session.streams.cached(name) ?? (await session.streams.ensure(db, name));
      const placement: Placement = [
        draft.stagedId ?? (this.ids.get(draft.tenant)?.pop() as number),
        lane,
        reason,
        nowMs,
        settings.lanes[lane].ttlMs,
        category,
      ];
      const message = messageOf(draft, placement, stream.id, inBatch);
      this.add(draft, message, key);
      if (awaitsCategory(evidence)) awaitCategory(this.tx, draft.number, draft.template as string, message.id);
      const mayBegin = lane !== 'bulk' && message.dueAtMs <= nowMs && draft.stagedId === undefined;
      if (mayBegin && session.owns(draft.number)) this.tx.urgent.add(message);
      else if (lane !== 'bulk') this.tx.urgent.mustRead(stream.id);
      results.push(placement);
    }
    return results;
  }

  async save(): Promise<void> {
    await addMessages(
      this.tx,
      this.added.sort((a, b) => a.id - b.id),
    );
    await this.windows.saveReplies();
    await keepMedia(this.tx, this.neededUntilMs);
  }

  /** The stored message with this key, or else the draft that has it earlier in the same submission. */
  private firstRequest(key: string, draft: Draft | undefined): FirstRequest | undefined {
    const stored = this.byKey.get(key);
    if (stored) return { ...stored, number: this.tx.session.streams.get(stored.stream).number };
    return draft && { ...draft, details: draft.options?.details };
  }

  private add(draft: Draft, message: Message, key: string | undefined): void {
    increase(this.queued, draft.tenant);
    if (message.laneReason === 'reply') this.windows.countReply(draft, draft.tenant);
    for (const id of draft.options?.mediaIds ?? []) {
      this.neededUntilMs.set(id, Math.max(this.neededUntilMs.get(id) ?? 0, message.expiresAtMs ?? 0));
    }
    message.idempotencyKey = key;
    if (key !== undefined) this.byKey.set(key, message);
    this.added.push(message);
  }
}

export function refusalIfFull(
  tx: Transaction,
  tenant: string,
  queued: number,
  wanted: number,
): FairlaneError | undefined {
  const maxQueued = tx.settings.tenants.get(tenant)?.maxQueued ?? 0;
  if (queued + wanted <= maxQueued) return undefined;
  const message = `Tenant ${tenant} has ${queued} messages queued, and ${wanted} more would pass its maxQueued of ${maxQueued}. Nothing was stored; try again later.`;
  return new FairlaneError('queue_full', message);
}
