import * as chunks from './chunks.js';
import { uploaded } from './uploads.js';

export const mediaProcedures = { media: { ...chunks, uploaded } };
