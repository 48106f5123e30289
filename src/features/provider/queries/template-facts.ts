import type { TemplateFacts, TemplateName } from '../../../core/provider-facts.js';
import { sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';

declare module '../../../store/notices.js' {
  interface FeatureNotices {
    /** The copy lacks a template that a message names, or the provider has said that it or the number changed. */
    lookUp: { number: string; template?: string; isOwed?: true };
  }
}

/** How long a change that another node made can go unseen. */
const KEEP_MS = 1000;

class TemplateCache {
  readonly facts = new Map<string, TemplateFacts | undefined>();
  untilMs = 0;
}

/**
 * Undefined while the copy lacks it, in which case the provider is asked. It reads the store at most once a second
 * for each template, so call it for each batch or stream.
 */
export async function templateFacts(
  tx: Transaction,
  number: string,
  { name, language }: TemplateName,
): Promise<TemplateFacts | undefined> {
  const cache = tx.session.memory(TemplateCache);
  if (tx.nowMs >= cache.untilMs) {
    cache.facts.clear();
    cache.untilMs = tx.nowMs + KEEP_MS;
  }
  const wabaId = tx.settings.numbers.get(number)?.wabaId;
  const key = `${wabaId ?? number}/${language}/${name}`;
  if (cache.facts.has(key)) return cache.facts.get(key);

  const facts = wabaId === undefined ? undefined : await selectFacts(tx, wabaId, { name, language });
  if (!facts) tx.announce({ kind: 'lookUp', number, template: name });
  cache.facts.set(key, facts);
  return facts;
}

async function selectFacts(
  tx: Transaction,
  wabaId: string,
  { name, language }: TemplateName,
): Promise<TemplateFacts | undefined> {
  // No template has such a name, and PostgreSQL refuses to compare with it.
  if ((name + language).includes('\0')) return undefined;
  const [facts] = await tx.db.all<TemplateFacts>(sql`
    SELECT category, status, quality FROM templates
    WHERE waba = ${wabaId} AND name = ${name} AND language = ${language}`);
  return facts;
}

export function forgetCachedTemplates(tx: Transaction): void {
  tx.session.memory(TemplateCache).untilMs = 0;
}
