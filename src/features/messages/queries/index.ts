import { changeMatching, changeOne } from './change.js';
import { enqueue } from './enqueue.js';
import { list } from './list.js';
import { get } from './single.js';
import { stage, unstage } from './staging.js';

export const messageProcedures = { messages: { enqueue, stage, unstage, get, list, changeOne, changeMatching } };
