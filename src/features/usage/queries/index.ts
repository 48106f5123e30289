import { countUsage } from './count.js';
import { page } from './read.js';

export const usageProcedures = { usage: { page } };
export const usageObservers = [countUsage];
