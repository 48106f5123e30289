import type { Refusal } from './errors.js';
import type { Json } from './ledger.js';
import type { MockOptions } from './options.js';

/** A template as Meta lists it. */
export interface TemplateDefinition {
  name: string;
  language: string;
  id?: string;
  status?: string;
  category?: string;
  quality_score?: { score: string };
  parameter_format?: string;
  components?: TemplateComponent[];
  /** Ours, not Meta's: without it, every account has the template. */
  wabaId?: string;
}

export interface TemplateComponent {
  type: string;
  format?: string;
  text?: string;
  example?: unknown;
  buttons?: { type: string; text?: string; url?: string; [field: string]: unknown }[];
}

export interface TemplateName {
  wabaId: string;
  name: string;
  language: string;
}

const FIRST_ID = 300_000_000_000_001;
const FIRST_CREATED_ID = 310_000_000_000_001;
const CATEGORIES = ['MARKETING', 'UTILITY', 'AUTHENTICATION'];
const PAGE_SIZE = 25;

/** Events that do not name the status which they lead to. A flagged or locked template still sends. */
const STATUS_AFTER: Record<string, string> = {
  REINSTATED: 'APPROVED',
  UNARCHIVED: 'APPROVED',
  FLAGGED: 'APPROVED',
  LOCKED: 'APPROVED',
};

/** What events have changed about a template. */
export type TemplateChange = Pick<TemplateDefinition, 'status' | 'category' | 'quality_score'>;

export function statusAfter(event: string): string {
  return STATUS_AFTER[event] ?? event;
}

/** The configured definitions, those created since, and what events and deletions have done to them. */
export class Templates {
  readonly #changes = new Map<string, TemplateChange>();
  readonly #created: TemplateDefinition[] = [];
  readonly #deleted = new Set<string>();

  find(options: MockOptions, { wabaId, name, language }: TemplateName): TemplateDefinition | undefined {
    return this.#of(options, wabaId, (each) => each.name === name && each.language === language)[0];
  }

  statusOf(template: Omit<TemplateDefinition, 'components'>): string {
    return this.#changes.get(keyOf(template))?.status ?? template.status ?? 'APPROVED';
  }

  /** Works without definitions too, so that a test can pause a template that it never described. */
  change(options: MockOptions, named: TemplateName, change: TemplateChange): Json {
    const template = this.find(options, named) ?? { name: named.name, language: named.language };
    this.#changes.set(keyOf(template), { ...this.#changes.get(keyOf(template)), ...change });
    return describe({ id: String(FIRST_ID - 1), ...template, ...this.#changes.get(keyOf(template)) });
  }

  create(options: MockOptions, wabaId: string, given: Json | undefined): { body: Json } | Refusal {
    const { name, language, category, components } = given ?? {};
    if (!/^[a-z0-9_]{1,512}$/.test(name ?? '') || !/^[a-z]{2,3}(_[A-Z]{2})?$/.test(language ?? ''))
      return { code: 100, details: 'name and language are required, as in order_update and en_GB.' };
    if (!CATEGORIES.includes(category)) return { code: 100, details: `category must be one of ${CATEGORIES}.` };
    if (!Array.isArray(components) || !components.every((part) => typeof part?.type === 'string'))
      return { code: 100, details: 'components must be a list of parts, each with a type.' };
    if (!components.some(({ type }) => type.toUpperCase() === 'BODY'))
      return { code: 100, details: 'A template needs a BODY component.' };
    if (this.find(options, { wabaId, name, language }))
      return { code: 100, subcode: 2388024, details: `${name} already exists in ${language}.` };
    const id = String(FIRST_CREATED_ID + this.#created.length);
    const template = { id, wabaId, name, language, category, components, status: 'PENDING' };
    this.#created.push(template);
    this.#changes.delete(keyOf(template));
    return { body: { id, status: template.status, category } };
  }

  /** Every language, unless `hsm_id` names one. */
  delete(options: MockOptions, wabaId: string, query: URLSearchParams): { body: Json } | Refusal {
    const named = this.#of(options, wabaId, ({ name }) => name === query.get('name'));
    const gone = named.filter(({ id }) => id === (query.get('hsm_id') ?? id));
    for (const { id } of gone) this.#deleted.add(`${wabaId} ${id}`);
    return gone.length > 0 ? { body: { success: true } } : { code: 100, details: 'There is no such template.' };
  }

  /** One page of `GET {waba}/message_templates`. As at Meta, `name` matches any part of a name. */
  page(options: MockOptions, wabaId: string, url: URL): Json {
    const query = url.searchParams;
    const matches = this.#of(options, wabaId, ({ name }) => name.includes(query.get('name') ?? ''))
      .map(describe)
      .filter((listed) => ['language', 'status', 'category'].every((f) => !query.has(f) || query.get(f) === listed[f]));
    const start = Math.max(0, Number(query.get('after')) || 0);
    const data = matches.slice(start, start + Math.max(1, Number(query.get('limit')) || PAGE_SIZE));
    const end = start + data.length;
    const next = new URL(url);
    next.searchParams.set('after', String(end));
    const cursors = { before: String(start), after: String(end) };
    return { data, paging: { cursors, next: end < matches.length ? next.href : undefined } };
  }

  /** As they are now. */
  #of({ templates = [] }: MockOptions, wabaId: string, wanted: (each: TemplateDefinition) => boolean) {
    return [...templates, ...this.#created].flatMap((template, index): TemplateDefinition | [] => {
      if ((template.wabaId ?? wabaId) !== wabaId || !wanted(template)) return [];
      const { id = String(FIRST_ID + index) } = template;
      return this.#deleted.has(`${wabaId} ${id}`) ? [] : { ...template, id, ...this.#changes.get(keyOf(template)) };
    });
  }
}

function describe(template: TemplateDefinition): Json {
  const isNamed = template.components?.some(({ text = '' }) => /\{\{\s*[a-z_]/.test(text));
  return {
    status: 'APPROVED',
    category: 'MARKETING',
    quality_score: { score: 'UNKNOWN' },
    parameter_format: isNamed ? 'NAMED' : 'POSITIONAL',
    components: [],
    ...template,
    wabaId: undefined,
  };
}

function keyOf({ wabaId = '', name, language }: TemplateDefinition): string {
  return `${wabaId} ${name} ${language}`;
}
