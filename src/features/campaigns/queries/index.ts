import { cancel, create, pause, remove, resume, start, update } from './control.js';
import { discardUpload } from './discard.js';
import { get, list } from './read.js';
import { noteOpenRows } from './records.js';
import { report } from './report.js';
import { retry } from './retry.js';
import * as uploads from './uploads.js';

const campaigns = {
  ...{ create, update, start, pause, resume, cancel, remove, retry },
  ...{ get, list, report },
  ...{ ...uploads, discardUpload },
};

export const campaignProcedures = { campaigns };
export const campaignObservers = [noteOpenRows];
