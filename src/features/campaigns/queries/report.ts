import { type Campaign, storedColumnsOf } from '../../../core/campaign.js';
import { lastChangeMs, type Message } from '../../../core/message.js';
import { isoTime } from '../../../core/time.js';
import { csvOf } from '../../../schema/csv.js';
import { LONG_RUNNING, procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { messageView } from '../../messages/queries/view.js';
import { leftOutOf, type StoredLeftOut } from './left-out.js';
import { type CampaignRef, findCampaign } from './records.js';
import { addedRowsOf, valuesOf } from './rows.js';

/** About 5 ms of work. */
const CHUNK = 250;

const COLUMNS = [
  ...['row', 'to', 'state', 'reason', 'error_code', 'error'],
  ...['attempts', 'updated_at', 'message_id', 'provider_id'],
] as const;
/** Only with `rows=all`, and last, so that the columns of a plain report keep their places. */
const ANSWER_COLUMNS = ['replied_at', 'reply', 'clicked', 'opted_out'] as const;

interface Line {
  id: number;
  cells: Partial<Record<(typeof COLUMNS | typeof ANSWER_COLUMNS)[number], unknown>>;
  values: string[];
}

/** Without it, Excel reads the file in the region's own encoding. */
const BYTE_ORDER_MARK = '\ufeff';

/** A piece of report.csv. Without `afterId` it is the first, and opens with the header. */
export const report = procedure(
  async (
    tx,
    step: CampaignRef & { all: boolean; afterId: number | undefined },
  ): Promise<{ csv: string; next?: number }> => {
    const campaign = await findCampaign(tx, step);
    const names = storedColumnsOf(campaign);
    const last = step.all ? ANSWER_COLUMNS : [];
    if (step.afterId === undefined) {
      const taken: string[] = [...COLUMNS, ...last];
      const own = names.map((name) => (taken.includes(name) ? `{{${name}}}` : name));
      return { csv: BYTE_ORDER_MARK + csvOf([[...COLUMNS, ...own, ...last]]), next: campaign.rowsAfterId };
    }
    const added = await addedRowsOf(tx, campaign, step.afterId, CHUNK);
    const leftOut = step.all ? await leftOutOf(tx, campaign, step.afterId, CHUNK) : [];
    // The piece ends where the first of the two lists was cut short.
    const untilId = Math.min(added.next ?? Infinity, leftOut[CHUNK - 1]?.id ?? Infinity);
    const lines = [...added.rows.map((row) => messageLine(tx, campaign, row)), ...leftOut.map(leftOutLine)]
      .filter(({ id }) => id <= untilId)
      .sort((a, b) => a.id - b.id)
      .map(({ cells, values }) => [
        ...COLUMNS.map((column) => cells[column]),
        ...names.map((_, index) => values[index]),
        ...last.map((column) => cells[column]),
      ]);
    return { csv: csvOf(lines), next: untilId === Infinity ? undefined : untilId };
  },
  LONG_RUNNING,
);

function messageLine(tx: Transaction, campaign: Campaign, message: Message): Line {
  const view = messageView(message, tx.session.streams.get(message.stream), tx.nowMs, campaign);
  const error = view.attempts.at(-1)?.error;
  const { repliedAtMs, text, buttons, optedOut } = message.history.answer ?? {};
  const cells = {
    row: message.details.row,
    to: view.to,
    state: view.state,
    reason: view.reason,
    error_code: error?.code,
    error: error?.message,
    attempts: view.attempts.length,
    updated_at: isoTime(lastChangeMs(message)),
    message_id: view.id,
    provider_id: view.providerId,
    replied_at: repliedAtMs && isoTime(repliedAtMs),
    reply: text,
    clicked: buttons?.join(' | '),
    opted_out: optedOut && 'yes',
  };
  return { id: message.id, cells, values: valuesOf(message) };
}

function leftOutLine({ id, row, to, reason, column, message, values }: StoredLeftOut): Line {
  return {
    id,
    cells: { row, to, state: reason, error: column ? `${column}: ${message}` : message, attempts: 0 },
    values,
  };
}
