import type { Json } from './ledger.js';
import type { MockOptions } from './options.js';

/** A template as Meta lists it. */
export interface TemplateDefinition {
  name: string;
  language: string;
  id?: string;
  status?: string;
  category?: string;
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
const PAGE_SIZE = 25;

/** Events that do not name the status which they lead to. A flagged or locked template still sends. */
const STATUS_AFTER: Record<string, string> = {
  REINSTATED: 'APPROVED',
  UNARCHIVED: 'APPROVED',
  FLAGGED: 'APPROVED',
  LOCKED: 'APPROVED',
};

/** The configured definitions, and the statuses that events have given them since. */
export class Templates {
  readonly #statuses = new Map<string, string>();

  find({ templates }: MockOptions, { wabaId, name, language }: TemplateName): TemplateDefinition | undefined {
    return templates?.find((each) => each.name === name && each.language === language && isIn(wabaId, each));
  }

  statusOf(template: Omit<TemplateDefinition, 'components'>): string {
    return this.#statuses.get(keyOf(template)) ?? template.status ?? 'APPROVED';
  }

  /** Works without definitions too, so that a test can pause a template that it never described. */
  noteEvent(options: MockOptions, { wabaId, name, language }: TemplateName, event: string): Json {
    const template = this.find(options, { wabaId, name, language }) ?? { name, language };
    this.#statuses.set(keyOf(template), STATUS_AFTER[event] ?? event);
    return this.#describe(options, template);
  }

  /** One page of `GET {waba}/message_templates`. As at Meta, `name` matches any part of a name. */
  page(options: MockOptions, wabaId: string, url: URL): Json {
    const query = url.searchParams;
    const matches = (options.templates ?? [])
      .filter((template) => isIn(wabaId, template) && template.name.includes(query.get('name') ?? ''))
      .map((template) => this.#describe(options, template))
      .filter((listed) => ['language', 'status', 'category'].every((f) => !query.has(f) || query.get(f) === listed[f]));
    const start = Math.max(0, Number(query.get('after')) || 0);
    const data = matches.slice(start, start + Math.max(1, Number(query.get('limit')) || PAGE_SIZE));
    const end = start + data.length;
    const next = new URL(url);
    next.searchParams.set('after', String(end));
    const cursors = { before: String(start), after: String(end) };
    return { data, paging: { cursors, next: end < matches.length ? next.href : undefined } };
  }

  #describe({ templates = [] }: MockOptions, template: TemplateDefinition): Json {
    const isNamed = template.components?.some(({ text = '' }) => /\{\{\s*[a-z_]/.test(text));
    return {
      id: String(FIRST_ID + templates.indexOf(template)),
      category: 'MARKETING',
      parameter_format: isNamed ? 'NAMED' : 'POSITIONAL',
      components: [],
      ...template,
      status: this.statusOf(template),
      wabaId: undefined,
    };
  }
}

function isIn(wabaId: string, template: TemplateDefinition): boolean {
  return (template.wabaId ?? wabaId) === wabaId;
}

function keyOf({ wabaId = '', name, language }: TemplateDefinition): string {
  return `${wabaId} ${name} ${language}`;
}
