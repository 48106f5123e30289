import { cancel, clear, create, pause, remove, resume, start, update } from './control.js';
import { countHeldRows } from './counters.js';
import { discardUpload } from './discard.js';
import { audience } from './follow-ups.js';
import { noteFailures } from './protection.js';
import { find, get, list } from './read.js';
import { noteOpenRows } from './records.js';
import { neighbours, repeated, rowIds } from './repeats.js';
import { report } from './report.js';
import { retry } from './retry.js';
import * as review from './review.js';
import * as uploads from './uploads.js';

const campaigns = {
  ...{ create, update, start, pause, resume, cancel, clear, remove, retry },
  ...{ find, get, list, report, ...review },
  ...{ neighbours, rowIds, repeated },
  ...{ ...uploads, discardUpload, audience },
};

export const campaignProcedures = { campaigns };
export const campaignObservers = [noteOpenRows, noteFailures, countHeldRows];
