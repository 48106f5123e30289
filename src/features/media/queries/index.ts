import * as media from './chunks.js';

export const mediaProcedures = { media };
