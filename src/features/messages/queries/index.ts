import { enqueue } from './enqueue.js';
import { list } from './list.js';
import { cancel, get, retry } from './single.js';

export const messageProcedures = { messages: { enqueue, get, list, cancel, retry } };
