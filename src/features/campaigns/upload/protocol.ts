import type { RefusalData } from '../../../core/refusal.js';
import type { RecipientJob } from '../../../recipients/job.js';
import type { TemplateName } from '../../../whatsapp/templates.js';
import type { RecipientReport } from '../schemas.js';

/** What the reading thread is started with. */
export type ReadingJob = Omit<RecipientJob, 'existing' | 'aliasesOf' | 'check'> & { dryRun: boolean };

/** What the reading thread asks of the store, by way of the main thread. */
export interface Errands {
  /** `rows` is the JSON of a list of `NewRow`. */
  addRows(rows: string): Promise<void>;
  contacts(afterId: number | undefined): Promise<{ contacts: string[]; next: number | undefined }>;
  mainContacts(contacts: string[]): Promise<Record<string, string>>;
}

export interface Reading {
  report: Omit<RecipientReport, 'forecast' | 'obstacles'>;
  /** Those that the added rows use. */
  templates: TemplateName[];
  rowsByTimeZone: Map<string, number>;
}

export type FromReader =
  | { kind: 'errand'; id: number; name: keyof Errands; input: unknown }
  | { kind: 'done'; reading: Reading }
  | { kind: 'refused'; refusal: RefusalData };

export type ToReader = { id: number; output: unknown } | 'stop';
