import * as chunks from './chunks.js';
import { isAwaited, uploaded } from './uploads.js';

export const mediaProcedures = { media: { ...chunks, isAwaited, uploaded } };
