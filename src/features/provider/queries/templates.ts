import { templateSubject } from '../../../core/hold.js';
import { numbersWithId } from '../../../core/lookups.js';
import {
  hasFallen,
  type Template,
  type TemplateFacts,
  type TemplateName,
  templateView,
} from '../../../core/provider-facts.js';
import { isOldNews, NEWS_FOR_MS, type TemplateUpdate } from '../../../core/provider-update.js';
import type { NumberSettings } from '../../../core/settings.js';
import { reopenIfHeld, reopenTemplate } from '../../../dispatch/queries/template-holds.js';
import type { RowWrite, Value } from '../../../store/database.js';
import { procedure } from '../../../store/procedure.js';
import { andEquals, inTexts, NOTHING, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { pauseForRedQuality } from '../../campaigns/queries/protection.js';
import { emitEvent } from '../../events/queries/log.js';
import { moveByCategory } from '../../messages/queries/unknown-category.js';
import { alertOfTemplate } from './alerts.js';
import { forgetCachedTemplates } from './template-facts.js';

/** The provider's list can lag behind its webhooks, so for this long a webhook's word wins. */
const LIST_LAG_MS = 60_000;
const PAGE = 200;
const UNKNOWN: TemplateFacts = { category: null, status: 'unknown', quality: null };

const KEY = { waba: 'text', name: 'text', language: 'text' } as const;
const DELETE: RowWrite = { kind: 'delete', table: 'templates', columns: KEY };
const UPSERT: RowWrite = {
  kind: 'insert',
  table: 'templates',
  columns: {
    ...KEY,
    category: 'text',
    status: 'text',
    quality: 'text',
    rated_at: 'int',
    heard_at: 'int',
    components: 'text',
  },
  onConflict: sql`(waba, name, language) DO UPDATE SET category = excluded.category, status = excluded.status,
    quality = excluded.quality, heard_at = excluded.heard_at, components = excluded.components,
    rated_at = CASE WHEN templates.quality = excluded.quality THEN templates.rated_at ELSE excluded.rated_at END`,
};

interface Row extends TemplateName, TemplateFacts {
  /** When a webhook last spoke of it. */
  heard_at: number | null;
  components: string;
}

export interface TemplateSelection {
  wabaId: string;
  name?: string | undefined;
  after?: TemplateName | undefined;
}

/** Whether the provider has ever given the whole list. A token may not be allowed to read it. */
export async function isListed({ db }: Transaction, wabaId: string): Promise<boolean> {
  return (await db.tuples(sql`SELECT 1 FROM wabas WHERE id = ${wabaId} AND listed_at > 0`)).length > 0;
}

/** By name and language. */
export const templates = procedure(
  async (tx, { wabaId, name, after }: TemplateSelection) => {
    const rows = await tx.db.all<Row>(sql`
      SELECT name, language, category, status, quality, components FROM templates WHERE waba = ${wabaId}
      ${andEquals('name', name)}
      ${after ? sql`AND (name, language) > (${after.name}, ${after.language})` : NOTHING}
      ORDER BY name, language LIMIT ${PAGE}`);
    const page = rows.map((row): Template => ({ ...row, components: JSON.parse(row.components) }));
    return { page, hasMore: rows.length === PAGE, isListed: await isListed(tx, wabaId) };
  },
  { background: true, owner: ({ wabaId }) => wabaId },
);

/** One page of the provider's list. */
export const saveTemplates = procedure(
  async (tx, { wabaId, page }: { wabaId: string; page: Template[] }): Promise<void> => {
    const stored = await lockRows(tx, wabaId, page);
    const numbers = numbersWithId(tx.settings.numbers, wabaId);
    const wasListed = await isListed(tx, wabaId);
    const writes: Row[] = [];
    const unchanged: Row[] = [];
    for (const listed of page) {
      const before = stored.get(templateSubject(listed));
      const after = rowAfterListing(before, listed, tx.nowMs);
      const isSame = before && !differ(before, after) && before.components === after.components;
      (isSame ? unchanged : writes).push(after);
      if (listingMakesEvent(before, after, wasListed)) emit(tx, numbers, after, undefined);
      if (!before || !differ(before, after)) continue;
      await alertOfChange(tx, numbers, before, after);
      if (after.status === 'approved' && before.status !== 'approved')
        for (const { name } of numbers) await reopenTemplate(tx, name, templateSubject(after), false);
    }
    await write(tx, wabaId, writes);
    // Another node may have written them while this one's messages waited.
    await takeUp(tx, wabaId, unchanged);
    const approved = page.filter(({ status }) => status === 'approved').map(templateSubject);
    if (numbers[0]) await reopenIfHeld(tx, numbers[0], approved, tx.nowMs - LIST_LAG_MS);
  },
  { background: true, owner: ({ wabaId }) => wabaId },
);

/** Removes what a finished list did not hold. `name` is given if the list was of that template alone. */
export const endListing = procedure(
  async (tx, { wabaId, name, subjects }: TemplateSelection & { subjects: Set<string> }): Promise<void> => {
    const settled = await tx.db.all<TemplateName>(sql`
      SELECT name, language FROM templates
      WHERE waba = ${wabaId} ${andEquals('name', name)}
      AND COALESCE(heard_at, 0) <= ${tx.nowMs - LIST_LAG_MS}`);
    const gone = settled.filter((template) => !subjects.has(templateSubject(template)));
    await deleteRows(tx, wabaId, gone);
    if (name !== undefined) return;
    await tx.db.run(sql`
      INSERT INTO wabas VALUES (${wabaId}, ${tx.nowMs}) ON CONFLICT (id) DO UPDATE SET listed_at = excluded.listed_at`);
  },
  { background: true, owner: ({ wabaId }) => wabaId },
);

/** The latest of those that are rated yellow or red. */
export const lowQualityTemplates = procedure(
  (tx) =>
    tx.db.all<{ waba: string; name: string; language: string; quality: 'yellow' | 'red'; rated_at: number }>(sql`
      SELECT waba, name, language, quality, rated_at FROM templates
      WHERE quality IN ('yellow', 'red') ORDER BY rated_at DESC LIMIT ${PAGE}`),
  { background: true },
);

export const removeTemplates = procedure((tx, { wabaId, gone }: { wabaId: string; gone: TemplateName[] }) =>
  deleteRows(tx, wabaId, gone),
);

export async function applyTemplateUpdate(
  tx: Transaction,
  wabaId: string,
  numbers: [NumberSettings, ...NumberSettings[]],
  { name, language, change, reason }: TemplateUpdate,
  atMs: number,
): Promise<void> {
  const before = (await lockRows(tx, wabaId, [{ name, language }])).get(templateSubject({ name, language }));
  const after = { name, language, components: '[]', ...UNKNOWN, ...before, ...change, heard_at: atMs };
  // Ignore a duplicate, and what a later webhook has overtaken.
  if (before?.heard_at && (!differ(before, after) || before.heard_at > atMs + NEWS_FOR_MS)) return;
  // A look-up may have corrected an old one since its first delivery.
  if (before?.heard_at === atMs && isOldNews(atMs, tx.nowMs) && !change.category && !change.quality) return;
  if (change.quality === undefined) emit(tx, numbers, after, reason);
  await alertOfChange(tx, numbers, before ?? UNKNOWN, after);
  if (after.status === 'deleted') return deleteRows(tx, wabaId, [after]);
  await write(tx, wabaId, [after]);
  // No webhook has the wording, and an edit is approved anew.
  if (!before || change.status === 'approved') tx.announce({ kind: 'lookUp', number: numbers[0].name, template: name });
}

function rowAfterListing(before: Row | undefined, listed: Template, nowMs: number): Row {
  const row = { ...listed, heard_at: before?.heard_at ?? null, components: JSON.stringify(listed.components) };
  if (!before?.heard_at || before.heard_at <= nowMs - LIST_LAG_MS) return row;
  const status = before.status === UNKNOWN.status ? listed.status : before.status;
  return { ...row, status, category: before.category ?? listed.category, quality: before.quality ?? listed.quality };
}

/** A new template counts after the first listing, because the webhook of its approval may be late or lost. */
function listingMakesEvent(before: TemplateFacts | undefined, after: TemplateFacts, wasListed: boolean): boolean {
  if (!before) return wasListed && after.status === 'approved';
  return before.status !== after.status || before.category !== after.category;
}

function differ(one: TemplateFacts, other: TemplateFacts): boolean {
  return one.status !== other.status || one.category !== other.category || one.quality !== other.quality;
}

/** One event for each tenant, however many of its numbers share the template. */
function emit(tx: Transaction, numbers: NumberSettings[], template: Row, reason: string | undefined): void {
  const numberOfTenant = new Map(numbers.toReversed().flatMap((each) => each.tenants.map((t) => [t, each.name])));
  for (const [tenant, number] of numberOfTenant)
    emitEvent(tx, tenant, 'template', { number, ...templateView(template), reason: reason ?? null });
}

async function alertOfChange(
  tx: Transaction,
  numbers: NumberSettings[],
  before: TemplateFacts,
  after: Row,
): Promise<void> {
  const { name, language, category, quality } = after;
  if (before.category !== null && category !== null && category !== before.category)
    alertOfTemplate(tx, numbers, after, `is now in the category ${category.toUpperCase()}`, {
      kind: 'provider_notice',
    });
  if (!hasFallen(before.quality, quality)) return;
  if (quality === 'red') for (const number of numbers) await pauseForRedQuality(tx, number.name, { name, language });
  alertOfTemplate(tx, numbers, { name, language }, `is now rated ${quality?.toUpperCase()}`, {
    kind: 'quality',
    quality,
  });
}

/** A row is written whole, and may not exist yet, so the lock is on the WABA. */
async function lockRows(tx: Transaction, wabaId: string, wanted: TemplateName[]): Promise<Map<string, Row>> {
  if (tx.db.shared) await tx.db.tuples(sql`SELECT pg_advisory_xact_lock(hashtext('templates'), hashtext(${wabaId}))`);
  const rows = await tx.db.all<Row>(sql`
    SELECT name, language, category, status, quality, heard_at, components FROM templates
    WHERE waba = ${wabaId} AND name ${inTexts(wanted.map(({ name }) => name))}`);
  return new Map(rows.map((row) => [templateSubject(row), row]));
}

async function write(tx: Transaction, wabaId: string, rows: Row[]): Promise<void> {
  const valuesOf = ({ name, language, category, status, quality, heard_at, components }: Row): Value[] => [
    ...[wabaId, name, language],
    ...[category, status, quality, tx.nowMs, heard_at, components],
  ];
  if (rows.length === 0) return;
  // Templates are pruned by their WABA.
  await tx.db.run(sql`INSERT INTO wabas VALUES (${wabaId}, 0) ON CONFLICT DO NOTHING`);
  await tx.db.write(UPSERT, rows.map(valuesOf));
  await takeUp(tx, wabaId, rows);
  announceChange(tx);
}

/** From now on this node goes by these rows. */
async function takeUp(tx: Transaction, wabaId: string, rows: Row[]): Promise<void> {
  forgetCachedTemplates(tx);
  const numbers = numbersWithId(tx.settings.numbers, wabaId).map(({ name }) => name);
  for (const row of rows) if (row.category) await moveByCategory(tx, numbers, templateSubject(row), row.category);
}

async function deleteRows(tx: Transaction, wabaId: string, gone: TemplateName[]): Promise<void> {
  if (gone.length === 0) return;
  const keys = gone.map(({ name, language }) => [wabaId, name, language]);
  await tx.db.write(DELETE, keys);
  announceChange(tx);
}

function announceChange(tx: Transaction): void {
  forgetCachedTemplates(tx);
  tx.announce({ kind: 'learnt', audience: 'everyone' });
}
