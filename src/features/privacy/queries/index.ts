import * as erase from './erase.js';
import { retention } from './retention/index.js';

export const privacyProcedures = { erase, retention };
