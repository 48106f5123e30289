import { changeMatching, changeOne } from './change.js';
import { enqueue } from './enqueue.js';
import { list } from './list.js';
import { get } from './single.js';

export const messageProcedures = { messages: { enqueue, get, list, changeOne, changeMatching } };
