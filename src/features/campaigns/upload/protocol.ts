import type { MessagePort } from 'node:worker_threads';
import type { Campaign } from '../../../core/campaign.js';
import type { RefusalData } from '../../../core/refusal.js';
import type { RecipientJob } from '../../../recipients/job.js';
import type { CampaignFile, RecipientReport } from '../schemas.js';
import type { Wordings } from '../wording.js';

// The messages between the main thread and the one that reads a file.

export interface ReadingJob extends Omit<RecipientJob, 'existing' | 'aliasesOf' | 'check'> {
  wordings: Wordings;
  /** How many more left-out rows the campaign may store. */
  leftOutRoom: number;
  /** Makes it a follow-up: the rows come from `audience` under this header, and there is no file. */
  header?: string[] | undefined;
}

export interface UploadSummary {
  report: Omit<RecipientReport, 'forecast' | 'obstacles' | 'review'>;
  /** Those that the added rows use. */
  templates: NonNullable<Campaign['templates']>;
  rowsByTimeZone: Map<string, number>;
}

/** What the reading thread asks of the store, by way of the main thread. */
export interface StoreCalls {
  /** `rows` is the JSON of a list of `FileRow`. */
  addRows(rows: string): Promise<void>;
  contacts(afterId: number | undefined): Promise<{ contacts: string[]; next: number | undefined }>;
  /** `rows` is the JSON of a list of rows of cells. */
  audience(afterId: number): Promise<{ rows: string; next: number | undefined }>;
  mainContacts(contacts: string[]): Promise<Record<string, string>>;
}

/** What the thread can be asked to do, with the result of each. */
export interface Tasks {
  read: UploadSummary;
  peek: CampaignFile;
}

export interface ReaderTask {
  task: keyof Tasks;
  job: ReadingJob;
  /** Takes a `ReaderCall`, and gives `ToReader`. */
  port: MessagePort;
}

export type ReaderResult = { output: Tasks[keyof Tasks] } | { refusal: RefusalData };

export interface ReaderCall {
  id: number;
  name: keyof StoreCalls;
  input: unknown;
}

export type ToReader = { id: number; output: unknown } | 'stop';
