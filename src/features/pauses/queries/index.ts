import { add, list, remove } from './pauses.js';

export const pauseProcedures = { pauses: { add, list, remove } };
