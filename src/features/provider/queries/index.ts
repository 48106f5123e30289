import { knownNumbers, saveNumber } from './numbers.js';
import { prune } from './prune.js';
import { endListing, lowQualityTemplates, removeTemplates, saveTemplates, templates } from './templates.js';

export const providerProcedures = {
  provider: {
    knownNumbers,
    saveNumber,
    templates,
    saveTemplates,
    endListing,
    lowQualityTemplates,
    removeTemplates,
    prune,
  },
};
