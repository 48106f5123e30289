import { ANSWER_WITHIN_MS, type Answer, sentAtMsOf, withReply } from '../../../core/campaign-audience.js';
import { type Message, NEVER_MS } from '../../../core/message.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { count, countersOf } from './counters.js';
import { checkOptOuts } from './protection.js';
import { campaignsWhere } from './records.js';
import { placesOf, rowsTo } from './rows.js';

const CAMPAIGNS_SEARCHED = 100;
/** Titles can be filled from the file, so there could be one for each row. */
const MAX_BUTTONS_COUNTED = 30;
/** The provider gives whole seconds, by a clock of its own. */
const CLOCK_SLACK_MS = 2000;

interface Reaction {
  number: string;
  aliases: string[];
  atMs: number;
}

interface Reply extends Reaction {
  /** Our message that it quotes. */
  quoted: Message | undefined;
  text: string;
  /** The title of the button that was tapped. */
  button: string | undefined;
  /** The tenants that may read it. Another tenant's campaign is credited with it, but without its words. */
  readers: string[];
}

/** Credits a customer's message to the campaign that it answers, if there is one. */
export async function noteAnswer(
  tx: Transaction,
  reply: Reply,
): Promise<{ message: number; campaign: number } | undefined> {
  const { quoted, atMs, button, readers } = reply;
  const row = quoted?.laneReason === 'campaign' ? quoted : await lastRowTo(tx, reply);
  const text = row && readers.includes(tx.session.streams.get(row.stream).tenant) ? reply.text : '';
  // A tap belongs to the message that has the button, and to no other.
  const change =
    row && (await changeAnswer(tx, row, (old) => withReply(old, atMs, text, row === quoted ? button : undefined)));
  if (!change) return undefined;
  const { campaign, before, after } = change;
  if (before.repliedAtMs === undefined) count(tx, campaign, 'replied');
  if (after.buttons && !before.buttons) count(tx, campaign, 'clicked');
  for (const title of after.buttons?.slice(before.buttons?.length) ?? []) await countButton(tx, campaign, title);
  return { message: row.id, campaign };
}

/** For someone who has just opted out by their own act. */
export async function noteOptOut(
  tx: Transaction,
  reaction: Reaction & { quoted?: Message | undefined },
): Promise<void> {
  const row = reaction.quoted?.laneReason === 'campaign' ? reaction.quoted : await lastRowTo(tx, reaction);
  const change = row && (await changeAnswer(tx, row, (old) => ({ ...old, optedOut: true })));
  if (!change || change.before.optedOut) return;
  count(tx, change.campaign, 'opted_out');
  tx.later(checkOptOuts, change.campaign);
}

/** The last for each row. Messages under two names that are not yet linked are taken side by side, and may answer the same row. */
class AnswerChanges extends Map<number, Promise<unknown>> {}

function changeAnswer(tx: Transaction, { id }: Message, change: (answer: Answer) => Answer) {
  const changes = tx.memory(AnswerChanges);
  const changed = Promise.resolve(changes.get(id)).then(() => rewriteAnswer(tx, id, change));
  changes.set(id, changed);
  return changed;
}

async function rewriteAnswer(tx: Transaction, id: number, change: (answer: Answer) => Answer) {
  const set = await MessageSet.byIds(tx, [id]);
  const row = set.get(id);
  // The row of someone who was erased takes no new words of theirs.
  if (!row?.contact) return undefined;
  const before = row.history.answer ?? {};
  const after = change(before);
  set.put({ ...row, history: { ...row.history, answer: after } });
  await set.save();
  return { campaign: set.streamOf(row).campaign, before, after };
}

async function countButton(tx: Transaction, campaign: number, title: string): Promise<void> {
  const buttons = (await countersOf(tx, [campaign])).filter(({ name }) => name === 'button');
  if (buttons.length < MAX_BUTTONS_COUNTED || buttons.some(({ label }) => label === title))
    count(tx, campaign, 'button', 1, title);
}

/** The last campaign row that the person got from this number in the three days before. */
async function lastRowTo(tx: Transaction, { number, aliases, atMs }: Reaction): Promise<Message | undefined> {
  const sinceMs = atMs - ANSWER_WITHIN_MS;
  // Two ranges of one index, so that scheduled campaigns are not read.
  const recent = sql`SELECT id FROM campaigns WHERE number = ${number} AND ends_at > ${sinceMs} AND ends_at < ${NEVER_MS}
    UNION ALL SELECT id FROM campaigns WHERE number = ${number} AND ends_at = ${NEVER_MS} AND starts_at <= ${tx.nowMs}`;
  const campaigns = await campaignsWhere(
    tx,
    sql`WHERE id IN (${recent}) ORDER BY ends_at DESC, id DESC LIMIT ${CAMPAIGNS_SEARCHED}`,
  );
  const sentAtMs = (row: Message): number => sentAtMsOf(row) ?? -Infinity;
  return (await rowsTo(tx, await placesOf(tx, campaigns), aliases))
    .filter((row) => sentAtMs(row) > sinceMs && sentAtMs(row) <= atMs + CLOCK_SLACK_MS)
    .sort((a, b) => sentAtMs(a) - sentAtMs(b))
    .at(-1);
}
