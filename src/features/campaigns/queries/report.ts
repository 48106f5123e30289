import Papa from 'papaparse';
import { columnsOf } from '../../../core/fill.js';
import { lastChangeMs, type Message } from '../../../core/message.js';
import { isoTime } from '../../../core/time.js';
import { asList, parseJson } from '../../../schema/json.js';
import { selectMessages } from '../../../store/messages/select.js';
import { procedure } from '../../../store/procedure.js';
import { messageView } from '../../messages/queries/view.js';
import type { MessageView } from '../../messages/schemas.js';
import { addedStretchOf, type CampaignRef, findCampaign } from './rows.js';

/** About 5 ms of work. */
const CHUNK = 250;

const errorOf = ({ attempts }: MessageView) => attempts.at(-1)?.error;

const COLUMNS: Record<string, (view: MessageView, message: Message) => unknown> = {
  row: (_, { details }) => details.row,
  to: ({ to }) => to,
  state: ({ state }) => state,
  reason: ({ reason }) => reason,
  error_code: (view) => errorOf(view)?.code,
  error: (view) => errorOf(view)?.message,
  attempts: ({ attempts }) => attempts.length,
  updated_at: (_, message) => isoTime(lastChangeMs(message)),
  message_id: ({ id }) => id,
  provider_id: ({ providerId }) => providerId,
};

/** Where a formula would begin: at the start of a cell, or of what is a cell to an Excel that splits at semicolons. */
const FORMULA = /(^|[;\t\r\n])(?=(?:[^\S\t\r\n]|")*[=+\-@＝＋－＠])/g;

/** Without it, Excel reads the file in the region's own encoding. */
const BYTE_ORDER_MARK = '\ufeff';

/** A piece of report.csv. Without `afterId` it is the first, and opens with the header. */
export const report = procedure(
  async (tx, step: CampaignRef & { afterId: number | undefined }): Promise<{ csv: string; next?: number }> => {
    const campaign = await findCampaign(tx, step);
    const names = columnsOf(campaign.content);
    if (step.afterId === undefined) {
      const own = names.map((name) => (Object.hasOwn(COLUMNS, name) ? `{{${name}}}` : name));
      return { csv: BYTE_ORDER_MARK + csvOf([[...Object.keys(COLUMNS), ...own]]), next: campaign.rowsAfterId };
    }
    const { ids, next } = await addedStretchOf(tx, campaign, step.afterId, CHUNK);
    const lines = (await selectMessages(tx, ids)).map((message) => {
      const view = messageView(message, tx.session.streams.get(message.stream), tx.nowMs, campaign);
      const values = asList(parseJson(message.content));
      return [...Object.values(COLUMNS).map((cell) => cell(view, message)), ...names.map((_, index) => values[index])];
    });
    return { csv: csvOf(lines), next };
  },
  { background: true },
);

function csvOf(lines: unknown[][]): string {
  const inert = lines.map((line) => line.map((cell) => String(cell ?? '').replace(FORMULA, "$1'")));
  return lines.length === 0 ? '' : `${Papa.unparse(inert)}\r\n`;
}
